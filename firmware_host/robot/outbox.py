"""What waits to go to a robot's controller, and in which order. No I/O and no clock."""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from edge import limits
from firmware_host.links.codec import SEQUENCES, Message, encode


class Line(NamedTuple):
    """A message that has no sequence number yet."""

    kind: str
    fields: tuple[str, ...] = ()


def line(kind: str, *fields: object) -> Line:
    return Line(kind, tuple("" if field is None else str(field) for field in fields))


class Position(NamedTuple):
    """Its age is filled in as it leaves."""

    camera: str
    track: int
    primary: bool
    captured_s: float
    measures: tuple[int, ...]

    def line(self, now_s: float) -> Line:
        age_ms = max(0, round(1000 * (now_s - self.captured_s)))
        return line("POS", self.camera, self.track, int(self.primary), age_ms, *self.measures)


class Outbox:
    """Events go first and in order. Each face has one waiting position, the newest.

    Lines are numbered as they leave, so a gap at the controller always means a loss on the wire.
    """

    def __init__(self) -> None:
        self.lapsed = True  # Events are missing, so nothing leaves until `start_afresh`.
        self._events: deque[Line] = deque()
        self._listing: deque[Line] = deque()
        self._positions: dict[int, Position] = {}
        self._sequence = 0
        self._listed_last = self._sent_primary_last = False

    @property
    def has_events(self) -> bool:
        return bool(self._events or self._listing)

    def lapse(self) -> None:
        self.lapsed = True
        self._events.clear()
        self._listing.clear()
        self._positions.clear()

    def start_afresh(self, state: Iterable[Line]) -> None:
        self.lapsed = False
        self.tell(state)

    def tell(self, events: Iterable[Line]) -> None:
        if not self.lapsed:
            self._events.extend(events)
        if len(self._events) > limits.MAX_QUEUED_EVENTS:
            self.lapse()

    def answer_at_length(self, lines: Sequence[Line]) -> None:
        """These take turns with positions, and replace any other long answer that is under way."""
        # A retry must not start it again, or an impatient controller would never see its end.
        is_under_way = self._listing and self._listing[-1] == lines[-1]
        if not (self.lapsed or is_under_way):
            self._listing = deque(lines)

    def place(self, positions: Iterable[Position]) -> None:
        # A face keeps its place in the queue, so that all get their turn on a slow link.
        if not self.lapsed:
            self._positions |= {position.track: position for position in positions}

    def unplace(self, track: int) -> None:
        self._positions.pop(track, None)

    def next_line(self, now_s: float) -> bytes:
        """The line to start sending at that time, or nothing."""
        if (chosen := self._choose(now_s)) is None:
            return b""
        sequence, self._sequence = self._sequence, (self._sequence + 1) % SEQUENCES
        return encode(Message(chosen.kind, sequence, chosen.fields))

    def _choose(self, now_s: float) -> Line | None:
        if self._events:
            return self._events.popleft()
        since_s = now_s - limits.MAX_RESULT_AGE_S
        self._positions = {k: p for k, p in self._positions.items() if p.captured_s >= since_s}
        self._listed_last = bool(self._listing) and not (self._listed_last and self._positions)
        if self._listed_last:
            return self._listing.popleft()
        if not self._positions:
            self._sent_primary_last = False
            return None
        # The primary face gets up to every second line, since a head steers by it.
        position = max(self._positions.values(), key=lambda p: p.primary != self._sent_primary_last)
        self._sent_primary_last = position.primary
        return self._positions.pop(position.track).line(now_s)
