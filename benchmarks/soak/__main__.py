"""The service for days of simulated time: does anything grow, and is any grant wrong?

python -m benchmarks.soak DATA
"""

import argparse
import sys
from pathlib import Path

from benchmarks.soak.clock import Clock

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the measurement sets (docs/accuracy.md)")
parser.add_argument("--frames", type=int, default=1_000_000)
parser.add_argument("--gap-s", type=float, default=90.0, help="the mean time between visits")
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()

clock = Clock()
clock.install()  # before the imports, whose default arguments would keep the real one

from benchmarks.soak.run import soak  # noqa: E402

sys.exit(0 if soak(clock, **vars(args)) else 1)
