"""A real control plane on this machine, with the product installed on it."""
