"""The one runner of `--exec`."""
