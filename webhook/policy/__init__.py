"""Every decision, as pure functions of values. Time comes in as an argument."""
