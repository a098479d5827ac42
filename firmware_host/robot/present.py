"""What is true now, kept from the news so that a controller can be told it again."""

import math
from collections.abc import Iterable
from typing import Any

from edge.robot.reports import Target
from firmware_host.robot.news import News, news

ADVICE_EVERY_S = 0.5  # Events are never dropped, so a wavering hint must not fill the link.


class Present:
    def __init__(self) -> None:
        self._faces: dict[int, dict[str, Any]] = {}
        self._advised_s: dict[int, float] = {}
        self._enrolling: dict[int, News] = {}

    def note(self, batch: Iterable[News]) -> None:
        for item in batch:
            track = item["track"]
            match item["event"]:
                case "entered":
                    blanks = dict.fromkeys(["reason", "hint", "person_id", "name"])
                    self._faces[track] = {"track": track, "camera": item["camera"], **blanks}
                case "identified":
                    self._faces[track].update(person_id=item["person_id"], name=item["name"])
                case "withdrawn":
                    self._faces[track].update(person_id=None, name=None)
                case "left":
                    del self._faces[track]
                    self._advised_s.pop(track, None)
                case "enrolling":
                    self._enrolling[track] = item
                case "enrolled" | "not_enrolled" if item["reason"] != "busy":
                    self._enrolling.pop(track, None)

    def advice(self, targets: Iterable[Target], at_s: float) -> list[News]:
        """For the faces whose reason or hint is no longer what was told."""
        changes = []
        for target in targets:
            face, now = self._faces[target.id], {"reason": target.reason, "hint": target.hint}
            is_due = at_s - self._advised_s.get(target.id, -math.inf) >= ADVICE_EVERY_S
            if is_due and face | now != face:
                face |= now
                self._advised_s[target.id] = at_s
                changes.append(news("advice", at_s, track=target.id, **now, prompt=target.prompt))
        return changes

    def faces(self, at_s: float) -> list[News]:
        return [news("here", at_s, **face) for face in self._faces.values()]

    def enrolments(self) -> list[News]:
        return list(self._enrolling.values())
