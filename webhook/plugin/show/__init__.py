"""Tables, progress and wording. What they say comes from a status or a plan."""
