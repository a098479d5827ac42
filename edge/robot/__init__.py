"""What a robot learns about each face, and the names that it learns on the spot."""
