"""The optional DaemonSet: the only part that touches a host, and all of that is in `host.py`."""
