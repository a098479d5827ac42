"""The checks behind `facespan doctor`. They look, and leave the running service undisturbed."""
