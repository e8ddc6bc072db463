"""A Maintenance: its admission, its plan, and the next step of a roll (`decide`)."""
