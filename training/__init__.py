"""Makes the shipped pack from public data. Needs torch, and is not installed on a box."""
