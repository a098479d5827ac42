"""Tells a person from a picture of one, by pixels alone."""
