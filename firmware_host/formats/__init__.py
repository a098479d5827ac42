"""Data as people and their programs bring it and take it."""
