"""Watch cameras and tell a controller who is there, or keep a door.

Reports each face when it appears, when its verdict changes and when it leaves. A file plays in real
time, and the command ends with it. Ctrl-C or SIGTERM stops it.
"""

from __future__ import annotations

import argparse
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from edge import limits
from edge.errors import UsageError
from facespan.cli import door, options
from facespan.cli.output import DONE, Output
from facespan.cli.records import track_record, verdict_text
from firmware_host.home import default_home

if TYPE_CHECKING:
    from firmware_host.reporting import Sighting


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--source",
        action="append",
        required=True,
        dest="sources",
        metavar="SOURCE",
        help=f"{options.SOURCE_HELP}; repeat it for more cameras",
    )
    parser.add_argument("--serial", metavar="PORT", help="send results to this serial port")
    parser.add_argument(
        "--baud",
        type=options.between(limits.MIN_BAUD, limits.MAX_BAUD),
        default=115200,
        help="the port's speed (default: %(default)s)",
    )
    parser.add_argument(
        "--mode",
        choices=["watch", "door"],
        default="watch",
        help="watch, the default, reports and never grants",
    )
    options.add_fps(parser)
    options.add_stranger_rate(parser)
    options.add_pack(parser)
    door.add_arguments(parser)


def run(args: argparse.Namespace, output: Output) -> int:
    if len(args.sources) > limits.MAX_SOURCES:
        raise UsageError(f"at most {limits.MAX_SOURCES} sources can be watched at once")
    door_settings = door.settings(args)
    # Compiling cannot be interrupted politely, and until it ends there is nothing to finish.
    with _on_stop_signal(lambda: os._exit(DONE)), ExitStack() as stack:
        from firmware_host.links.serial_link import SerialLink
        from firmware_host.reporting import Reporter, SerialReporter
        from firmware_host.sources.source import open_source
        from firmware_host.watch import Process, watch

        sources = {str(n): open_source(text, args.fps) for n, text in enumerate(args.sources, 1)}
        labels = {camera: source.label for camera, source in sources.items()}
        reporters = [Reporter(lambda sighting: _show(sighting, labels, output))]
        if door_settings is not None and not (output.as_json or sys.stdout.isatty()):
            reporters = []  # A door's journal should not list passers-by.
        stop = threading.Event()
        if args.serial is not None and door_settings is None:
            # First, so that a slow terminal cannot hold up the controller's line.
            link = stack.enter_context(SerialLink(args.serial, args.baud))
            reporters.insert(0, SerialReporter(link))
        recognizer = stack.enter_context(
            options.open_recognizer(args, liveness=door_settings is not None)
        )
        recognizer.warm_up()
        process: Process = recognizer.process
        if door_settings is not None:
            process = door.keep(
                door_settings, args.home or default_home(), recognizer, args, output, stack
            )
        with _on_stop_signal(stop.set), stack.pop_all():
            ready = f"ready: watching {', '.join(labels.values())}"
            watch(sources, process, reporters, stop, lambda: output.note(ready))
    return DONE


def _show(sighting: Sighting, labels: dict[str, str], output: Output) -> None:
    track = sighting.track
    record = {
        "event": sighting.event,
        "source": labels[track.camera],
        "camera": track.camera,
        **track_record(track),
    }
    where = f"camera {track.camera}, " if len(labels) > 1 else ""
    what = verdict_text(track) if sighting.event == "face" else f"{track.name or 'the face'} left"
    output.timed(record, f"{where}track {track.id}: {what}")


@contextmanager
def _on_stop_signal(action: Callable[[], None]) -> Iterator[None]:
    numbers = signal.SIGINT, signal.SIGTERM
    previous = [signal.signal(number, lambda *_: action()) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, previous, strict=True):
            signal.signal(number, handler)
