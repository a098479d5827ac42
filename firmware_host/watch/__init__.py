"""Watch mode: tells who is there. Nothing here can reach a door."""
