"""Gives a recording's frames, ticks and commands to a mode again, as fast as it takes them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

import cv2
import numpy as np

from firmware_host.links.codec import Message
from firmware_host.recording.entries import Entry
from firmware_host.recording.people import PeopleReplayer
from firmware_host.recording.video import Mark, Video, marks_in, marks_of
from firmware_host.reporting import Reporter, Sighting
from firmware_host.robot.news import News
from firmware_host.robot.robot import Robot
from firmware_host.service.mode import Recognizer
from firmware_host.sources.frame import Frame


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
    entries: Iterator[Entry], player: Player, people: PeopleReplayer, video: Video | None
) -> None:
    now_s = 0.0
    for entry in entries:
        facts = entry.facts
        now_s = facts.get("at_s", now_s)
        match entry.kind:
            case "people":
                people.apply(entry, entries)
            case "frame":
                image = cv2.imdecode(np.frombuffer(entry.data, np.uint8), cv2.IMREAD_UNCHANGED)
                frame = Frame(np.asarray(image), now_s)
                marks = player.see(facts["camera"], frame, facts["age_ms"])
                if video:
                    video.add(facts["camera"], frame, marks)
            case "tick":
                player.tick(now_s)
            case "command":
                kind, sequence, fields = facts["message"]
                player.obey(Message(kind, sequence, tuple(fields)), now_s)
    player.finish(now_s)
