"""`facespan run`: the settings, the loop, its modes, and what other parts may ask of it."""
