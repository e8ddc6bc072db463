"""What a drain would do: its findings, and the plan that holds them."""
