"""What the two servers share: their flags, their logs and their probes."""
