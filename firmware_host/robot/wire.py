"""News as the serial lines of docs/serial.md."""

from collections.abc import Sequence

from firmware_host.robot.news import News
from firmware_host.robot.outbox import Outbox, Position, line

# For each event, its kind of line and the facts that are its fields.
LINES = {
    "entered": ("ENTERED", "track camera"),
    "identified": ("NAMED", "track person_id score name"),
    "withdrawn": ("UNNAMED", "track reason name"),
    "advice": ("ADVICE", "track reason hint"),
    "left": ("LEFT", "track name"),
    "enrolling": ("LEARNING", "track views wanted name"),
    "enrolled": ("LEARNT", "track views name"),
    "not_enrolled": ("FAILED", "track reason name"),
    "sync": ("SYNC", "paused report_hz faces"),
    "here": ("HERE", "track camera reason hint person_id name"),
    "person": ("PERSON", "person_id name"),
    "reply": ("REPLY", "sequence command result value"),
}
FARTHEST_CM = 9999


class Wire:
    """Cameras are numbered from 1 in the order given, since their names can be long."""

    def __init__(self, cameras: Sequence[str]) -> None:
        self._numbers = {camera: str(number) for number, camera in enumerate(cameras, 1)}

    def post(self, outbox: Outbox, batch: Sequence[News]) -> None:
        listing = []
        for item in batch:
            if item["event"] == "position":
                outbox.place([self.position(item)])
                continue
            kind, facts = LINES[item["event"]]
            sent = line(kind, *(self._field(fact, item[fact]) for fact in facts.split()))
            if kind == "PERSON":
                listing.append(sent)
            elif item.get("command") == "LIST":
                outbox.answer_at_length([*listing, sent])
                listing = []
            elif kind == "SYNC":
                outbox.start_afresh([sent])
            else:
                outbox.tell([sent])
            if kind == "LEFT":
                outbox.unplace(item["track"])

    def position(self, item: News) -> Position:
        measures = (
            round(10 * item["bearing_deg"]),
            round(10 * item["elevation_deg"]),
            min(round(100 * item["distance_m"]), FARTHEST_CM),
            item["yaw_deg"],
            item["pitch_deg"],
        )
        camera = self._numbers[item["camera"]]
        return Position(camera, item["track"], item["primary"], item["at_s"], measures)

    def _field(self, fact: str, value: object) -> object:
        if fact == "camera":
            return self._numbers[str(value)]
        if fact == "score":
            return f"{value:.3f}"
        return int(value) if isinstance(value, bool) else value
