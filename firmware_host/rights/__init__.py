"""Changing who may enter. The rules that rights follow are in edge/door/rights.py."""
