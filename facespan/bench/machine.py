"""The kind of machine that a report comes from, and nothing that tells one machine from another."""

import os
import platform
import resource
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import cv2
import numba
import numpy as np

from kernels import processor
from kernels.dots import best_dot

BOARD = Path("/proc/device-tree/model")


def machine() -> dict[str, str]:
    board = platform.machine()
    with suppress(OSError):
        board = BOARD.read_text(errors="replace").strip("\0\n ")
    release = "not installed"
    with suppress(PackageNotFoundError):
        release = version("facespan")
    versions = {
        "facespan": release,
        "Python": platform.python_version(),
        "NumPy": np.__version__,
        "Numba": numba.__version__,
        "OpenCV": cv2.__version__,
    }
    return {
        "board": board,
        "processor": f"{processor.NAME}, {os.cpu_count()} cores",
        "instructions": best_dot().name,
        "software": ", ".join(f"{name} {number}" for name, number in versions.items()),
    }


def peak_memory_mb() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
