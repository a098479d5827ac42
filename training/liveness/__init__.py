"""Synthetic prints and screens, and what the liveness check learns from them."""
