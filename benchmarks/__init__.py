"""The product beside `kubectl drain`, on one sandbox. `make bench` runs it."""
