"""Packs: everything precomputed, read from flash by memory mapping."""
