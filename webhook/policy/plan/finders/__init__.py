"""The finders, by subject. Each is a function of a `Case`, and is listed in `findings.FINDERS`."""
