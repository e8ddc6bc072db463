"""The web console: a page on loopback, and the server that acts for it with the user's rights."""
