"""The part of `run` that keeps a door."""

from __future__ import annotations

import argparse
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from edge import limits
from edge.door.messages import LinkEvent
from edge.door.settings import DoorSettings, Proof
from edge.errors import UsageError
from facespan.cli import link_options
from facespan.cli.output import Output

if TYPE_CHECKING:
    from edge.door.door import Decision
    from edge.results import Track
    from facespan.recognizer import Recognizer
    from firmware_host.sources.frame import Pixels
    from firmware_host.watch import Process

_SETTINGS = "proof", "zone", "least_width", "mirrored"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("door mode")
    group.add_argument(
        "--proof",
        type=Proof,
        choices=list(Proof),
        help="what a face must add: head turns (challenge, the default), a card or PIN (card), "
        "or nothing (passive, which a video can fool)",
    )
    group.add_argument(
        "--zone",
        type=float,
        nargs=4,
        metavar=("LEFT", "TOP", "RIGHT", "BOTTOM"),
        help="where a face's centre must be, as shares of the picture "
        f"(default: {' '.join(map(str, DoorSettings.zone))})",
    )
    group.add_argument(
        "--least-width",
        type=float,
        metavar="SHARE",
        help="of a face, as a share of the picture's shorter side "
        f"(default: {DoorSettings.least_width})",
    )
    group.add_argument(
        "--mirrored", action="store_true", default=None, help="the camera gives a mirror image"
    )
    link_options.add_arguments(parser)


def settings(args: argparse.Namespace) -> DoorSettings | None:
    """None in watch mode."""
    given = {name: value for name in _SETTINGS if (value := getattr(args, name)) is not None}
    if args.mode != "door":
        if given or link_options.any_chosen(args):
            raise UsageError("the options for a door need --mode door")
        return None
    if len(args.sources) > 1:
        raise UsageError("a door has one camera: give --source once")
    link_options.settings(args)
    return DoorSettings(**given)


def keep(
    door: DoorSettings,
    home: Path,
    recognizer: Recognizer,
    args: argparse.Namespace,
    output: Output,
    stack: ExitStack,
) -> Process:
    """Open the log and the links on `stack`, and return what to do with each frame."""
    from firmware_host.audit.gallery import AuditedGallery
    from firmware_host.audit.log import AuditLog
    from firmware_host.doorkeeper import Doorkeeper
    from firmware_host.links.opening import open_links

    gallery = stack.enter_context(AuditedGallery(home, verify=False))
    log = stack.enter_context(AuditLog(home))
    keeper = Doorkeeper(door, gallery, log, lambda news: _show(news, output))
    links = stack.enter_context(open_links(home, link_options.settings(args), keeper.hear))
    deadline_s = time.monotonic() + limits.LINKS_AWAITED_S
    while not links.up and time.monotonic() < deadline_s:
        time.sleep(0.02)

    def process(frame: Pixels, captured_s: float, /, *, camera: str) -> list[Track]:
        scene = recognizer.observe(frame, captured_s, camera=camera)
        keeper.see(scene, captured_s, links)
        return scene.tracks(camera)

    return process


def _show(news: Decision | LinkEvent, output: Output) -> None:
    record: dict[str, object]
    if isinstance(news, LinkEvent):
        record = {"event": news.happening, "link": news.link, "detail": news.detail}
        text = f"{news.link}: {news.happening.replace('_', ' ')} {news.detail}".rstrip()
    else:
        event, person = "allowed" if news.allowed else "refused", news.person
        record = {"event": event, "name": person and person.name, "reason": news.reason}
        # Plain output that is piped ends in a journal, from which nobody can be erased.
        who = person and (person.name if sys.stdout.isatty() else f"person {person.id}")
        text = f"{event}: {who or 'not named'} ({news.reason})"
    output.timed(record, text)
