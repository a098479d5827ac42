"""Tests that need something installed, or wait for another process."""

import os
import time

import pytest

from firmware_host.pacing import Backoff


def require(present, what):
    """Skip without it, except in CI, which installs it."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}; see .ci/run")


def wait_for(condition, timeout_s=60):
    """Returns what `condition` gave, once that is true."""
    deadline_s, polls = time.monotonic() + timeout_s, Backoff(0.002, 0.02)
    while not (found := condition()):
        assert time.monotonic() < deadline_s, "timed out"
        time.sleep(polls.next_s())
    return found
