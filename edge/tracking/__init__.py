"""Follows each face from frame to frame, and gathers its views."""
