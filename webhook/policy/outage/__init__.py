"""A node's whole time out of service: the `gate` before its drain, and the `stages` after it."""
