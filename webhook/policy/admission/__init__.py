"""Whether a create or an update may pass, and what the object is named."""
