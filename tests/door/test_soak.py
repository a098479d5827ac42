"""The short form of the soak in docs/security.md."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.timeout(900)
def test_nothing_grows_and_no_grant_is_wrong(shared):
    words = "-m", "benchmarks.soak", shared / "data", "--frames", "8000", "--gap-s", "12"
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, *words], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert " 0 wrong grants" in done.stdout and " link " in done.stdout
