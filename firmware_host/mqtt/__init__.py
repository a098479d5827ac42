"""Telling a broker who was seen and who was let in, in the way that Home Assistant discovers."""
