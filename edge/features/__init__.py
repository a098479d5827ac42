"""Turns a face into a vector."""
