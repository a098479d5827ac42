"""The door link to a serial controller. The host asks, and the controller only ever answers."""

import logging
import math
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass

from edge import limits
from edge.door.messages import Grant, Happening, LinkEvent, Signal
from firmware_host.links.codec import SEQUENCES, Decoder, Message, encode
from firmware_host.links.door_link import DoorLink, Report
from firmware_host.links.port import PORT_ERRORS, Port
from firmware_host.links.session import (
    CHALLENGE_BYTES,
    CLOCK_WRAP_MS,
    Answer,
    Session,
    card_field,
    card_in,
    pin_in,
)

_log = logging.getLogger(__name__)

HEARTBEAT_S = 0.1
RETRY_S = 0.25
HELLO_RETRY_S = 0.5

_SILENCE_AT_START_S = 5.0  # an Uno is deaf for 2 s after its port opens
_SLOWEST_CLOCK = 0.99  # an Uno's ceramic resonator is good to 0.5%
_SILENT = "the controller does not answer"
_TAMPERED = "the controller's tamper input has tripped; check the box, then run `facespan pair`"
_OUTCOMES = {
    "unlocked": (Happening.UNLOCKED, ""),
    "sent": (Happening.CARD_SENT, ""),
    "expired": (Happening.GRANT_DROPPED, "it expired before it reached the controller"),
    "tamper": (Happening.GRANT_DROPPED, _TAMPERED),
    "resting": (Happening.GRANT_DROPPED, "the strike has been on for too long"),
}
_DOOR_EVENTS = {
    "exit": Happening.EXIT_BUTTON,
    "opened": Happening.DOOR_OPENED,
    "closed": Happening.DOOR_CLOSED,
    "forced": Happening.DOOR_FORCED,
    "held": Happening.DOOR_HELD_OPEN,
}


@dataclass
class _Request:
    """The one line that awaits its answer. It has the latest count."""

    kind: str
    line: bytes
    first_sent_s: float
    last_sent_s: float


class SerialDoorLink(DoorLink):
    name = "serial"

    def __init__(self, path: str, baud: int, key: bytes, report: Report) -> None:
        super().__init__(report)
        self._path, self._baud, self._key = path, baud, key
        self._session: Session | None = None
        self._request: _Request | None = None
        self._challenge = self._epoch = self._output = ""
        self._count = self._grant_count = self._event_number = self._clock_ms = 0
        self._answered_s = self._session_began_s = self._next_beat_s = 0.0
        self._shown = Signal.IDLE
        self._tamper_reported = False

    def _connect(self) -> None:
        self._port = Port(self._path, self._baud)
        self._decoder = Decoder()
        self._session = self._request = None
        self._answered_s = time.monotonic()

    def _serve(self) -> float:
        assert self._port
        for message in self._decoder.feed(self._port.read()):
            if self._request and message.sequence == self._count % SEQUENCES:
                self._receive(message, self._request)
        now_s = time.monotonic()
        if self._session and now_s - self._answered_s > limits.LINK_TIMEOUT_S:
            self._session = self._request = None
            self._went_down(_SILENT)
        if self._session:
            return self._converse(self._session, now_s)
        if now_s - self._answered_s > _SILENCE_AT_START_S:
            self._went_down(_SILENT)
        if not self._request or now_s - self._request.last_sent_s >= HELLO_RETRY_S:
            self._challenge = secrets.token_hex(CHALLENGE_BYTES).upper()
            self._count = (self._count + 1) % SEQUENCES
            self._ask(Message("HELLO", self._count, (self._challenge,)), now_s)
        return HEARTBEAT_S

    def _converse(self, session: Session, now_s: float) -> float:
        assert self._port
        request = self._request
        # A grant is never sent again once it is stale. The next line makes a late copy worthless,
        # and its answer tells what became of the grant.
        if request and request.kind == "GRANT" and (self._closing or now_s >= self._deadline_s):
            request, self._next_beat_s = None, now_s
        if request:
            if now_s - request.last_sent_s >= RETRY_S:
                request.last_sent_s = now_s
                self._port.offer(request.line)
            return request.last_sent_s + RETRY_S - now_s
        if now_s < self._next_beat_s and self._signal == self._shown:
            return self._next_beat_s - now_s
        self._shown, self._next_beat_s = self._signal, now_s + HEARTBEAT_S
        self._count += 1
        self._ask(session.seal("SHOW", self._count, self._event_number, self._signal), now_s)
        return RETRY_S

    def _ask(self, message: Message, now_s: float) -> None:
        assert self._port
        self._request = _Request(message.kind, encode(message), now_s, now_s)
        self._port.offer(self._request.line)  # a line that does not fit is one more lost line

    def _objection(self, grant: Grant, now_s: float) -> str:
        if cause := super()._objection(grant, now_s):
            return cause
        return "no card number for the panel" if self._output == "panel" and not grant.card else ""

    def _hurry(self, grant: Grant, now_s: float) -> None:
        assert self._session
        # The clock was read before its answer arrived, so any delay only shortens the grant's life.
        life_ms = math.floor((self._deadline_s - self._answered_s) * 1000 * _SLOWEST_CLOCK)
        deadline_ms = (self._clock_ms + life_ms) % CLOCK_WRAP_MS
        card = card_field(grant.card) if grant.card and self._output == "panel" else ""
        self._grant_count = self._count = self._count + 1
        message = self._session.seal("GRANT", self._count, deadline_ms, grant.person_id, card)
        with suppress(*PORT_ERRORS):  # the link's thread meets the same fault, and reports it
            self._ask(message, now_s)

    def _lost_grant_detail(self, cause: str) -> str:
        return f"not acknowledged, so the door may have opened: {cause}"

    def _receive(self, message: Message, request: _Request) -> None:
        now_s = time.monotonic()
        if session := self._session:
            if message.kind == "ACK" and session.verifies(message, self._count):
                self._request, self._answered_s = None, now_s
                self._take(Answer.parse(message.fields), session, request.first_sent_s)
        elif message.kind == "UNPAIRED":
            self._answered_s = now_s
            self._went_down("the controller is not paired; run `facespan pair`")
        elif message.kind == "READY" and message.fields:
            self._answered_s, nonce = now_s, message.fields[0]
            session = Session(self._key, self._challenge, nonce)
            if not session.verifies(message, self._count):
                self._went_down("the controller has another key; run `facespan pair`")
                return
            self._session, self._request = session, None
            self._session_began_s, self._next_beat_s = request.first_sent_s, now_s
            if nonce[:8] != self._epoch:  # it has restarted, and numbers its events afresh
                self._epoch, self._event_number = nonce[:8], 0

    def _take(self, answer: Answer, session: Session, asked_s: float) -> None:
        self._clock_ms, self._output = answer.clock_ms, answer.output
        if answer.tampered and not self._tamper_reported:
            self.tampered = self._tamper_reported = True
            self._emit(Happening.TAMPER, _TAMPERED)
        self._came_up()
        if answer.grant_count == self._grant_count:
            refused = Happening.GRANT_DROPPED, f"the controller answered {answer.verdict!r}"
            self._settle(*_OUTCOMES.get(answer.verdict, refused))
        else:
            self._settle(Happening.GRANT_DROPPED, "it did not reach the controller in time")
        if answer.event_number > self._event_number:
            if self._event_number and (lost := answer.event_number - self._event_number - 1):
                _log.warning("the controller had no room for %d door events", lost)
            self._event_number, self._next_beat_s = answer.event_number, 0.0  # there may be more
            self._take_event(answer, session, asked_s - answer.age_ms / 1000)

    def _take_event(self, answer: Answer, session: Session, at_s: float) -> None:
        if happening := _DOOR_EVENTS.get(answer.event):
            self._events.put(LinkEvent(self.name, happening, at_s))
        if answer.event not in ("card", "pin"):
            return
        data = session.mask(answer.event_number, answer.data)
        if at_s < max(self._session_began_s, time.monotonic() - limits.MAX_CREDENTIAL_AGE_S):
            _log.warning("ignored a %s that the controller reported too late", answer.event)
        elif answer.event == "pin":
            self._events.put(LinkEvent(self.name, Happening.PIN_ENTERED, at_s, pin=pin_in(data)))
        elif card := card_in(data):
            self._events.put(LinkEvent(self.name, Happening.CARD_READ, at_s, card=card))
        else:
            _log.warning("ignored a %d-bit card of unknown format or with bad parity", data[0])
