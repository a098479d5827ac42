"""Say who is in photos, videos or a few seconds of a camera.

Prints a line for each face followed. Each source is judged by itself.
"""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from edge.errors import FrameError, SourceError
from facespan.cli.common import options
from facespan.cli.common.output import DONE, REFUSED, Output
from facespan.cli.common.records import counted, track_record, verdict_text
from firmware_host.home import default_home
from firmware_host.sources.credentials import hide_credentials

if TYPE_CHECKING:
    from edge.results import Track
    from facespan.recognizer import Recognizer

_NOBODY = {"name": None, "score": 0.0, "frames": 0, "box": None, "track": None, "prompt": None}
_LIVENESS_TEXTS = {True: "live", False: "a print or a screen", None: "not shown to be live"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="+", metavar="SOURCE", help=options.SOURCE_HELP)
    parser.add_argument(
        "--liveness",
        action="store_true",
        help="also say whether each face is a person or a picture",
    )
    options.add_seconds(parser)
    options.add_fps(parser)
    options.add_stranger_rate(parser)
    options.add_pack(parser)


def run(args: argparse.Namespace, output: Output) -> int:
    status = DONE
    nobody = {**_NOBODY, "live": None} if args.liveness else _NOBODY
    with options.open_recognizer(args, liveness=args.liveness) as recognizer:
        if not recognizer.people():  # Often the wrong home, as without sudo.
            output.text(f"Nobody is enrolled in {args.home or default_home()}.")
        for text in output.progress(args.sources, "source"):
            label = hide_credentials(text)
            try:
                tracks = _last_states(recognizer, text, args)
            except (SourceError, FrameError) as error:
                output.unreadable(label, nobody, error)
                status = REFUSED
                continue
            for track in tracks:
                seen = f"{counted(track.frames, 'frame')} at x={track.box[0]:.0f}"
                record = {"source": label, **track_record(track)}
                if args.liveness:
                    record["live"], seen = track.live, f"{seen}, {_LIVENESS_TEXTS[track.live]}"
                output.result(record, f"{label}: {verdict_text(track)}, {seen}")
            if not tracks:
                output.result(
                    {"source": label, **nobody, "reason": "no_face"}, f"{label}: no face found"
                )
    return status


def _last_states(recognizer: Recognizer, text: str, args: argparse.Namespace) -> list[Track]:
    from firmware_host.service.sampling import sample_source

    source = sample_source(args.home or default_home(), text, args.fps, args.seconds)
    if source.live:
        recognizer.warm_up()
    recognizer.end_tracks()
    last: dict[int, Track] = {}
    for frame in source.frames():
        for track in recognizer.process(frame.image, frame.captured_s):
            # A name is only withheld while a face turns or is covered, as most are on leaving.
            withheld = not track.name and track.reason not in ("ambiguous", "spoof")
            if not (withheld and track.id in last and last[track.id].name):
                last[track.id] = track
    return list(last.values())
