"""Robot mode: positions and events out, commands in. Nothing here can reach a door."""
