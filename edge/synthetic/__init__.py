"""Invented people before an invented camera, for the demo, tests and benchmarks."""
