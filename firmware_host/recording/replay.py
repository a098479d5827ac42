"""Gives a recording's frames, ticks and commands to a mode again, as fast as it takes them."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Protocol

from edge import limits
from edge.errors import RecordingError
from firmware_host.formats.shapes import (
    COUNT,
    SECONDS,
    Either,
    Many,
    ShapeError,
    checked,
    one_of,
    parsed,
)
from firmware_host.links.codec import Message
from firmware_host.recording.entries import Entry
from firmware_host.recording.people import PeopleReplayer, opened
from firmware_host.recording.video import Mark, Video, marks_in, marks_of
from firmware_host.robot.news import News
from firmware_host.robot.robot import Robot
from firmware_host.service.mode import Recognizer
from firmware_host.sources.frame import Frame
from firmware_host.sources.photos import decode_photo
from firmware_host.watch.reporting import Reporter, Sighting


class Player(Protocol):
    def see(self, camera: str, frame: Frame, age_ms: float | None) -> list[Mark]: ...
    def tick(self, now_s: float) -> None: ...
    def obey(self, command: Message, now_s: float) -> None: ...
    def finish(self, now_s: float) -> None: ...


class RobotPlayer:
    def __init__(
        self, recognizer: Recognizer, report_hz: int, tell: Callable[[Sequence[News]], None]
    ) -> None:
        self._robot = robot = Robot(recognizer.head(in_background=False), report_hz, tell)
        self.tick, self.obey, self.finish = robot.tick, robot.obey, robot.finish

    def see(self, camera: str, frame: Frame, age_ms: float | None) -> list[Mark]:
        return marks_of(self._robot.see(camera, frame, age_ms).targets)


class WatchPlayer:
    def __init__(self, recognizer: Recognizer, tell: Callable[[Sighting], None]) -> None:
        self._recognizer, self._reporter = recognizer, Reporter(tell)

    def see(self, camera: str, frame: Frame, age_ms: float | None) -> list[Mark]:
        scene = self._recognizer.observe(frame.image, frame.captured_s, camera=camera)
        self._reporter.see(tracks := scene.tracks(camera), frame.captured_s)
        return marks_in(scene, tracks)

    def tick(self, now_s: float) -> None:
        self._reporter.see_off(now_s)

    def obey(self, command: Message, now_s: float) -> None:
        """Watch mode takes none."""

    def finish(self, now_s: float) -> None:
        self._reporter.see_off(now_s, everyone=True)


def replay(
    entries: Iterator[Entry],
    key: bytes,
    cameras: Collection[str],
    player: Player,
    people: PeopleReplayer,
    video: Video | None,
) -> None:
    shapes = {
        "frame": {"camera": one_of(*cameras), "at_s": SECONDS, "age_ms": Either(SECONDS, None)},
        "tick": {"at_s": SECONDS},
        "command": {"at_s": SECONDS},
    }
    now_s = 0.0
    try:
        for entry in entries:
            if entry.kind == "people":
                people.apply(entry, entries)
            elif entry.kind in shapes:
                now_s = checked(entry.facts, shapes[entry.kind], entry.kind)["at_s"]
                _play(entry, key, now_s, player, video)
    except ShapeError as error:
        raise RecordingError(f"the recording is damaged: {error}") from error
    player.finish(now_s)


def _play(entry: Entry, key: bytes, now_s: float, player: Player, video: Video | None) -> None:
    facts = entry.facts
    match entry.kind:
        case "frame":
            image = decode_photo(opened(key, entry), "a frame", most_pixels=limits.MAX_VIDEO_PIXELS)
            frame = Frame(image, now_s)
            marks = player.see(facts["camera"], frame, facts["age_ms"])
            if video:
                video.add(facts["camera"], frame, marks)
        case "tick":
            player.tick(now_s)
        case "command":
            message = parsed(opened(key, entry), "a message")
            kind, sequence, fields = checked(message, [str, COUNT, Many(str)], "a message")
            player.obey(Message(kind, sequence, tuple(fields)), now_s)
