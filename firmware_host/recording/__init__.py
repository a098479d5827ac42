"""Saving a run: for exact replay, or as a video to look at."""
