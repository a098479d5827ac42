"""Tests that need something installed."""

import os

import pytest


def require(present, what):
    """Skip without it, except in CI, which installs it."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}; see .ci/run")
