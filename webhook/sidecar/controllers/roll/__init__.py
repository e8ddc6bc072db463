"""The controller of both kinds of roll. It offers nodes to the gate, and sums their outages up."""
