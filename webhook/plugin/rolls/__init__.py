"""The plugin's work on Maintenances. The sidecar rolls; this plans, follows and runs `--exec`."""
