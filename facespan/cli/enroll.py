"""Enrol a person, or a folder of people.

Three good photos, or a few seconds of video, are enough. Enrolling a name again adds to it.
A camera that the running service holds is read through it, and may be given by its name.
"""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from edge import limits
from edge.errors import FrameError, PersonNameError, SourceError, UsageError
from edge.gallery.names import clean_name
from facespan.cli.common import options
from facespan.cli.common.output import DONE, REFUSED, Output
from facespan.cli.common.records import counted
from firmware_host.home import default_home
from firmware_host.sources.files import entries_of, is_picture, pictures_below

if TYPE_CHECKING:
    from facespan.recognizer import Recognizer
    from firmware_host.sources.frame import Pixels

_FACE_HINT = "To choose one, use `enroll NAME SOURCE --face N`, counting from the left."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="what to call the person")
    parser.add_argument("sources", nargs="*", metavar="SOURCE", help=options.SOURCE_HELP)
    parser.add_argument(
        "--tree", type=Path, metavar="DIR", help="enrol everyone who has a folder DIR/NAME/"
    )
    parser.add_argument(
        "--face",
        type=options.between(1, limits.MAX_FACES),
        metavar="N",
        help="where several faces show, take the Nth from the left",
    )
    options.add_seconds(parser)
    options.add_fps(parser)
    options.add_pack(parser)


def run(args: argparse.Namespace, output: Output) -> int:
    if args.tree is not None:
        if args.name is not None or args.face:
            raise UsageError("--tree takes its names from folders: leave out NAME and --face")
        return _enrol_tree(args, output)
    if not args.sources:
        raise UsageError("give a NAME and at least one SOURCE, or --tree DIR")
    if is_picture(Path(args.name)) and os.path.lexists(args.name):  # as in `enroll ada/*.jpg`
        raise UsageError(f"{args.name} is a file; put the person's NAME before the sources")
    with options.open_recognizer(args) as recognizer:
        frames = _frames(args.sources, recognizer, args, output)
        return _enrol(recognizer, args.name, frames, args.face, output)


def _enrol_tree(args: argparse.Namespace, output: Output) -> int:
    def frames_below(folder: Path) -> Iterator[Pixels]:
        if not (files := pictures_below(folder)):
            raise SourceError(f"{folder}: it holds no photos or videos")
        yield from _frames([str(file.absolute()) for file in files], recognizer, args, output)

    entries = entries_of(args.tree)
    if not (folders := [entry for entry in entries if entry.is_dir()]):
        raise SourceError(f"{args.tree}: it needs a folder for each person, and has none")
    status = DONE
    for stray in (entry for entry in entries if is_picture(entry)):
        output.error(f"{stray}: left out; move it into a folder named after its person")
        status = REFUSED
    with options.open_recognizer(args) as recognizer:
        for folder in output.progress(folders, "person"):
            status |= _enrol(recognizer, folder.name, frames_below(folder), None, output)
    return status


def _frames(
    texts: list[str], recognizer: Recognizer, args: argparse.Namespace, output: Output
) -> Iterator[Pixels]:
    from firmware_host.service.sampling import sample_source

    home = args.home or default_home()
    # All are looked up first, so that nobody poses for a camera in vain.
    for source in [sample_source(home, text, args.fps, args.seconds) for text in texts]:
        if source.live:
            recognizer.warm_up()
        for number, frame in enumerate(source.frames()):
            if source.live and number == 0:
                output.note(
                    f"Look at the camera for {args.seconds:g} seconds, "
                    "and turn your head slowly to each side."
                )
            yield frame.image


def _enrol(
    recognizer: Recognizer, name: str, frames: Iterator[Pixels], face: int | None, output: Output
) -> int:
    try:
        result = recognizer.enroll(clean_name(name), frames, face=face)
    except (PersonNameError, SourceError, FrameError) as error:
        reason = "bad_name" if isinstance(error, PersonNameError) else "unreadable"
        record = {"name": name, "enrolled": False, "reason": reason, "message": str(error)}
        output.refusal({**record, "advice": [], "views": 0, "resembles": None}, error)
        return REFUSED
    keys = "name", "enrolled", "reason", "message", "advice", "views", "resembles"
    record = {key: getattr(result, key) for key in keys}
    if not result.enrolled:
        hint = [_FACE_HINT] if result.reason == "several_faces" else []
        output.refusal(record, " ".join([f"{result.name}:", result.message, *result.advice, *hint]))
        return REFUSED
    output.result(record, f"{result.name}: enrolled with {counted(result.views, 'view')}")
    for sentence in result.advice:
        output.text(f"  {sentence}")
    if result.resembles:
        output.note(
            f"Warning: {result.name} looks like {result.resembles}, who is enrolled too. "
            "Both may go unnamed. If they are one person, remove one with `people remove`."
        )
    return DONE
