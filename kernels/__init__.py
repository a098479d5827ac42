"""Compiled kernels: arrays in, arrays out, no allocation, and the GIL released."""
