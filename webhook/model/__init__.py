"""Small frozen values, parsed once from what the API server sends. No decisions, no I/O."""
