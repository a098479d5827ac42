"""Frames to verdicts. No ports, threads or wall clock: time and randomness are passed in."""
