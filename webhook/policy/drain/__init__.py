"""The next step of one drain. `decide` is the way in."""
