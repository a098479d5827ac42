"""What `run` prints as it goes: for a terminal, a program, or systemd's journal."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, TextIO

from edge.door.messages import LinkEvent
from edge.gallery.names import printable
from facespan.cli.common.output import Output
from facespan.cli.common.records import track_record, verdict_text

if TYPE_CHECKING:
    from firmware_host.robot.news import News as RobotNews
    from firmware_host.service.mode import DoorDecision
    from firmware_host.service.service import News, Service
    from firmware_host.watch.reporting import Sighting

_PRIORITIES = {logging.INFO: 6, logging.WARNING: 4}  # syslog's; anything worse is 3
# For people. The other events, positions among them, are printed only as JSON.
_ROBOT_TEXTS = {
    "entered": "track {track}: entered",
    "identified": "track {track}: {name} (score {score:.2f})",
    "withdrawn": "track {track}: no longer {name} ({reason})",
    "advice": "track {track}: {reason} {prompt}",
    "left": "track {track}: left",
    "enrolling": "track {track}: enrolling as {name}, {views} of {wanted} views",
    "enrolled": "track {track}: enrolled as {name}",
    "not_enrolled": "track {track}: not enrolled as {name}: {message}",
    "reply": "{command}: {result}",
}


def is_journal(stream: TextIO) -> bool:
    """As systemd.exec(5) says to tell."""
    if "JOURNAL_STREAM" not in os.environ:
        return False
    status = os.fstat(stream.fileno())
    return os.environ["JOURNAL_STREAM"] == f"{status.st_dev}:{status.st_ino}"


class _JournalFormatter(logging.Formatter):
    """The journal adds the time and the program's name, and reads a priority off each line."""

    def format(self, record: logging.LogRecord) -> str:
        record.msg, record.args = printable(record.getMessage()), None
        priority = _PRIORITIES.get(record.levelno, 3)
        return "\n".join(f"<{priority}>{line}" for line in super().format(record).splitlines())


def set_up_logging() -> None:
    logging.getLogger("firmware_host.service").setLevel(logging.INFO)
    if is_journal(sys.stderr):
        for handler in logging.getLogger().handlers:
            handler.setFormatter(_JournalFormatter())


def sighting_line(sighting: Sighting, labels: Mapping[str, str]) -> tuple[dict[str, object], str]:
    """As a record and as text. `labels` has each camera's source."""
    track = sighting.track
    record = {"event": sighting.event, "source": labels[track.camera], "camera": track.camera}
    where = f"camera {track.camera}, " if len(labels) > 1 else ""
    what = verdict_text(track) if sighting.event == "face" else f"{track.name or 'the face'} left"
    return {**record, **track_record(track)}, f"{where}track {track.id}: {what}"


class Printer:
    """Nobody can be erased from a journal, so plain output that may end in one names nobody."""

    def __init__(self, service: Service, output: Output) -> None:
        self._service, self._output = service, output
        self._to_journal = is_journal(sys.stdout) and not output.as_json

    def __call__(self, news: News) -> None:
        from firmware_host.service.mode import DoorDecision

        if isinstance(news, LinkEvent):
            record = {"event": news.happening, "link": news.link, "detail": news.detail}
            self._print(record, f"{news.link}: {news.happening.replace('_', ' ')} {news.detail}")
        elif isinstance(news, DoorDecision):
            self._decision(news)
        elif self._lists_faces():
            self._sighting(news)

    def robot_news(self, news: RobotNews) -> None:
        if not self._to_journal:
            print_robot_news(self._output, news)

    def _lists_faces(self) -> bool:
        if self._service.settings.mode == "door":
            return self._output.as_json or sys.stdout.isatty()
        return self._service.settings.mode == "watch" and not self._to_journal

    def _decision(self, news: DoorDecision) -> None:
        decision = news.decision
        event, person = "allowed" if decision.allowed else "refused", decision.person
        record = {"event": event, "name": person and person.name, "reason": decision.reason}
        who = person and (person.name if sys.stdout.isatty() else f"person {person.id}")
        self._print(record, f"{event}: {who or 'not named'} ({decision.reason})")

    def _sighting(self, sighting: Sighting) -> None:
        labels = {name: each.label for name, each in self._service.settings.cameras.items()}
        self._print(*sighting_line(sighting, labels))

    def _print(self, record: Mapping[str, object], text: str) -> None:
        if self._to_journal:
            self._output.text(text.rstrip())
        else:
            self._output.timed(dict(record), text.rstrip())


def print_robot_news(output: Output, news: RobotNews) -> None:
    if output.as_json:
        output.result(news, "")
    elif text := _ROBOT_TEXTS.get(news["event"]):
        facts = {key: "" if value is None else value for key, value in news.items()}
        output.text(text.format_map(facts).rstrip())
