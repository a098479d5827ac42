"""Run a recording from `run --record` again, and print the same events.

It works on a scratch copy of the people who were enrolled then, so the home does not change.
"""

from __future__ import annotations

import argparse
import signal
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from edge.errors import RecordingError
from facespan.cli.common import options
from facespan.cli.common.output import DONE, Output
from facespan.cli.running import journal, robot_options
from firmware_host.home import default_home

if TYPE_CHECKING:
    from firmware_host.robot.news import News
    from firmware_host.watch.reporting import Sighting


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recording", type=Path, metavar="FILE")
    robot_options.add_show(parser)
    options.add_pack(parser)


def run(args: argparse.Namespace, output: Output) -> int:
    from edge.gallery.gallery import Gallery
    from edge.gallery.sealing import unseal
    from facespan.recognizer import Recognizer
    from firmware_host.recognition.packs import open_pack
    from firmware_host.recording.entries import read_entries
    from firmware_host.recording.people import PeopleReplayer, key_of
    from firmware_host.recording.recorder import Setup, pack_identity
    from firmware_host.recording.replay import Player, RobotPlayer, WatchPlayer, replay
    from firmware_host.recording.video import Video

    def print_batch(batch: Sequence[News]) -> None:
        for news in batch:
            journal.print_robot_news(output, news)

    def print_sighting(sighting: Sighting) -> None:
        output.result(*journal.sighting_line(sighting, setup.labels))

    with ExitStack() as stack:
        # As for Ctrl-C, so that the scratch gallery is deleted.
        previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
        stack.callback(signal.signal, signal.SIGTERM, previous)
        entries = stack.enter_context(closing(read_entries(args.recording)))
        if (first := next(entries, None)) is None:
            raise RecordingError(f"{args.recording} holds nothing to replay")
        setup, home = Setup.from_plain(first.facts), args.home or default_home()
        gallery = stack.enter_context(Gallery(home, verify=False))
        if unseal(key := key_of(gallery), "setup", first.data) is None:
            raise RecordingError(
                f"{args.recording} is encrypted for another home; "
                "give that --home, or one restored from its backup"
            )
        pack = open_pack(home, args.pack)
        if pack_identity(pack) != setup.pack:
            output.note("the recording was made with another pack, so its events may differ")
        video = args.show and stack.enter_context(Video(args.show, setup.cameras))
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="facespan-replay-"))
        people = PeopleReplayer(stack.enter_context(Gallery(scratch)), gallery)
        recognizer = Recognizer(
            scratch,
            pack=pack.folder,
            stranger_rate=setup.stranger_rate,
            liveness=setup.liveness,
            cameras=setup.cameras,
            rigs=setup.rigs,
        )
        stack.enter_context(recognizer)
        player: Player = (
            RobotPlayer(recognizer, setup.report_hz, print_batch)
            if setup.mode == "robot"
            else WatchPlayer(recognizer, print_sighting)
        )
        replay(entries, key, setup.cameras, player, people, video)
    return DONE
