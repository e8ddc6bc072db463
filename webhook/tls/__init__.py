"""Issuing, rotating and loading the serving certificate."""

# In memory, and writable even on a read-only root.
SCRATCH = "/dev/shm"
