"""Compares the papers' methods on a dataset, and calibrates new constraints."""
