"""A small site, a clock that a test can set, and commands run in this process."""

import io
import os
from contextlib import redirect_stderr, redirect_stdout
from datetime import datetime
from unittest import mock

import numpy as np

from edge.finding.face import TEMPLATE, as_pairs
from edge.gallery.gallery import Gallery
from edge.gallery.records import Crop
from facespan.cli.main import main
from firmware_host.audit.store import Store
from firmware_host.clock import Machine
from tests.tools.command import Outcome


class FakeMachine(Machine):
    """Like the kernel, it forgets its synchronisation when the clock is set."""

    def __init__(self, time="2027-03-02T10:00+01:00", *, synchronised=True):
        self.boot(time, synchronised=synchronised)

    def boot(self, time, *, synchronised=False):
        self.boot_id, self.uptime_s = os.urandom(8).hex(), 10.0
        self.step(time, synchronised=synchronised)

    def step(self, time, *, synchronised=False):
        self._booted_s = datetime.fromisoformat(time).timestamp() - self.uptime_s
        self.is_synchronised = synchronised

    def wait_for(self, time):
        self.uptime_s = datetime.fromisoformat(time).timestamp() - self._booted_s

    def times_s(self):
        self.uptime_s += 1e-5
        return self.uptime_s, self._booted_s + self.uptime_s

    def synchronised(self):
        return self.is_synchronised

    def installed(self):
        """For the clocks that commands make for themselves."""
        return mock.patch("firmware_host.clock.Machine", lambda: self)


def enrol(gallery, *names):
    points = as_pairs(TEMPLATE[[0, 1, 2, 3, 4, 2, 2]]).astype(np.float32)
    return [
        gallery.add_take(name, [Crop(np.full((160, 160), len(name), np.uint8), points)])
        for name in names
    ]


def run(home, *words, typed=""):
    out, err = io.StringIO(), io.StringIO()
    stdin = io.TextIOWrapper(io.BytesIO(typed.encode()))
    with redirect_stdout(out), redirect_stderr(err), mock.patch("sys.stdin", stdin):
        status = main(["--home", str(home), *map(str, words)])
    return Outcome(status, out.getvalue(), err.getvalue())


def logged(home):
    with Gallery(home, verify=False) as gallery:
        return list(Store(gallery).read())
