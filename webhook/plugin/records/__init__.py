"""What has happened, and who may do what: `history`, `prune` and `audit`."""
