"""The controller that takes each Drainage from its creation to its end."""
