"""Running the command line as a user does."""

import json
import re
import subprocess
import sys
from typing import NamedTuple


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


def command(home, *words):
    return [sys.executable, "-m", "facespan", "--home", str(home), *map(str, words)]


def facespan(home, *words):
    """In a process of its own, so that whatever a C library prints is seen too."""
    done = subprocess.run(command(home, *words), capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    # Whichever test comes first is told of the compiling.
    messages = re.sub("facespan: compiling the kernels .*\n", "", done.stderr)
    return Outcome(done.returncode, done.stdout, messages)
