"""Options that several commands share."""

from __future__ import annotations

import argparse
import gc
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from edge import limits

if TYPE_CHECKING:
    from facespan.recognizer import Recognizer

SOURCE_HELP = (
    "a photo, a video, a folder of photos, or a camera: picamera2:0, /dev/video0, rtsp://..."
)

Number = TypeVar("Number", int, float)


def between(low: Number, high: Number) -> Callable[[str], Number]:
    """An argparse type for numbers of the bounds' own type."""

    def number(text: str) -> Number:
        value = type(low)(text)
        if not low <= value <= high:
            raise argparse.ArgumentTypeError(f"{text} is not between {low} and {high}")
        return value

    return number


def add_pack(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pack", type=Path, metavar="DIR", help="use this pack, not the default")


def add_stranger_rate(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--stranger-rate",
        type=float,
        metavar="R",
        help="the share of strangers' visits that may be given a name (default: 0.001)",
    )


def add_fps(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--fps",
        type=between(limits.MIN_FPS, limits.MAX_FPS),
        default=10.0,
        help="the frame rate of a folder of photos (default: 10)",
    )


def add_seconds(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seconds",
        type=between(0.1, limits.MAX_SAMPLE_S),
        default=6.0,
        metavar="S",
        help="how long to read a camera (default: %(default)g)",
    )


def recognizer_class() -> type[Recognizer]:
    """Imported on demand, and out of the garbage collector's sight.

    Numba's objects last as long as the process. Every full collection would pause to visit them.
    """
    is_first = "facespan.recognizer" not in sys.modules
    gc.disable()
    try:
        from facespan.recognizer import Recognizer

        if is_first:
            gc.freeze()
    finally:
        gc.enable()
    return Recognizer


def open_recognizer(args: argparse.Namespace, *, liveness: bool = False) -> Recognizer:
    rate = getattr(args, "stranger_rate", None)
    return recognizer_class()(
        args.home,
        pack=args.pack,
        liveness=liveness,
        **({} if rate is None else {"stranger_rate": rate}),
    )
