"""Frames, ticks and commands in; news out. With no clock of its own, a run can be replayed."""

import logging
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from edge import limits
from edge.errors import DoorRightsError, GalleryError, PersonNameError, UnknownPersonError
from edge.robot.reports import Event, Report
from firmware_host.links.codec import Message
from firmware_host.robot.head import Head
from firmware_host.robot.news import News, news, news_of, position_of
from firmware_host.robot.present import Present
from firmware_host.sources.frame import Frame

_log = logging.getLogger(__name__)

COMMANDS = "START", "STATE", "LIST", "ENROLL", "FORGET", "PAUSE", "RESUME", "RATE"
_QUESTIONS = "START", "STATE", "LIST"  # A retry of these is answered afresh.
_FIELDS_TO_NAMES_END = {"ENROLL": 2, "FORGET": 1}
_MOST_TRACKS = 2**32 - 1


class _NumberError(ValueError):
    """A field is not a whole number in its range."""


_REFUSALS = {
    _NumberError: "bad_number",
    PersonNameError: "bad_name",
    UnknownPersonError: "not_enrolled",
    DoorRightsError: "door_rights",
}


class _Obeyed(NamedTuple):
    command: Message
    heard_s: float
    result: str
    value: int | None


class Robot:
    """`tell` gets each call's news as one batch."""

    def __init__(self, head: Head, report_hz: int, tell: Callable[[Sequence[News]], None]) -> None:
        self.paused = False
        self._head, self._report_hz, self._tell = head, report_hz, tell
        self._present = Present()
        self._due_s: dict[str, float] = {}
        self._obeyed: dict[int, _Obeyed] = {}  # By sequence number, the latest heard last.

    def see(self, camera: str, frame: Frame, age_ms: float | None = None) -> Report:
        """A replay passes the age that was recorded."""
        report = self._head.see(frame.image, frame.captured_s, camera=camera)
        if age_ms is not None:
            report = replace(report, age_ms=age_ms)
        batch = self._noted(report.events)
        batch += self._present.advice(report.targets, frame.captured_s)
        if self._is_due(camera, frame.captured_s):
            primary_first = sorted(report.targets, key=lambda target: not target.primary)
            batch += [position_of(target, report) for target in primary_first]
        self._tell(batch)
        return report

    def tick(self, now_s: float) -> None:
        self._tell(self._noted(self._head.events(now_s)))

    def obey(self, command: Message, now_s: float) -> None:
        """Any other kind is ignored, so that a port which echoes cannot start a conversation."""
        if command.kind not in COMMANDS:
            return
        batch = list[News]()
        last = self._obeyed.pop(command.sequence, None)
        is_retry = (
            last and last.command == command and now_s - last.heard_s < limits.COMMAND_MEMORY_S
        )
        if last and is_retry and command.kind not in _QUESTIONS:
            result, value = last.result, last.value
        else:
            result, value = self._outcome(command, now_s, batch)
        self._obeyed[command.sequence] = _Obeyed(command, now_s, result, value)
        if len(self._obeyed) > limits.MAX_QUEUED_COMMANDS:
            del self._obeyed[next(iter(self._obeyed))]
        answer = {"command": command.kind, "result": result, "value": value}
        self._tell([*batch, news("reply", now_s, sequence=command.sequence, **answer)])

    def finish(self, now_s: float) -> None:
        """Enrolments end with the views that they have, and everyone leaves."""
        events = self._head.events(now_s + 2 * limits.TRACK_MEMORY_S)
        self._head.wait()
        events += self._head.events(now_s + 2 * limits.TRACK_MEMORY_S)
        self._tell(self._noted([replace(event, at_s=now_s) for event in events]))

    def state(self, now_s: float) -> list[News]:
        faces = self._present.faces(now_s)
        sync = news("sync", now_s, paused=self.paused, report_hz=self._report_hz, faces=len(faces))
        return [sync, *faces, *self._present.enrolments()]

    def _noted(self, events: Sequence[Event]) -> list[News]:
        batch = [news_of(event) for event in events]
        self._present.note(batch)
        return batch

    def _is_due(self, camera: str, captured_s: float) -> bool:
        due_s = self._due_s.get(camera, -math.inf)
        if not self._report_hz or captured_s < due_s:
            return False
        # With half a period of slack, jitter costs no report when frames come at the same rate.
        self._due_s[camera] = max(due_s, captured_s - 0.5 / self._report_hz) + 1 / self._report_hz
        return True

    def _outcome(self, command: Message, now_s: float, batch: list[News]) -> tuple[str, int | None]:
        try:
            return "ok", self._act(command, now_s, batch)
        except tuple(_REFUSALS) as refusal:
            return _REFUSALS[type(refusal)], None
        except GalleryError as error:
            _log.warning("%s failed: %s", command.kind, error)
            return "failed", None

    def _act(self, command: Message, now_s: float, batch: list[News]) -> int | None:
        first, second, *_ = *command.fields, "", ""
        # The comma of "Ada, Junior" was not escaped, perhaps, and Ada is someone else.
        if len(command.fields) > _FIELDS_TO_NAMES_END.get(command.kind, math.inf):
            raise PersonNameError("a name must be the last field")
        match command.kind:
            case "START" | "STATE":
                if command.kind == "START":  # It counts from 0 again, and those are no retries.
                    self._obeyed.clear()
                batch += self.state(now_s)
            case "LIST":
                after = _number(first or "0", limits.MAX_PERSON_ID)
                most = _number(second, limits.MAX_PERSON_ID) if second else None
                people = [person for person in self._head.people() if person.id > after][:most]
                batch += [news("person", now_s, person_id=p.id, name=p.name) for p in people]
                return len(people)
            case "ENROLL":
                self._head.enroll(_number(first, _MOST_TRACKS), second)
            case "FORGET":
                return self._head.forget(first).id
            case "PAUSE" | "RESUME":
                self.paused = command.kind == "PAUSE"
            case "RATE":
                self._report_hz = _number(first, limits.MAX_REPORT_HZ)
                self._due_s.clear()
                return self._report_hz
        return None


def _number(text: str, most: int) -> int:
    if not re.fullmatch("[0-9]{1,10}", text) or int(text) > most:
        raise _NumberError
    return int(text)
