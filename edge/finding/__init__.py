"""Finds faces in a frame, and their pupils and nostrils."""
