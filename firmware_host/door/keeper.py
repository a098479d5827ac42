"""Gives scenes and cards to the door's rules, and their decisions to the links and the log."""

import queue
import time
from collections.abc import Callable
from dataclasses import replace
from random import SystemRandom
from typing import Protocol

from edge.door.cards import Card
from edge.door.door import Decision, Door
from edge.door.lockout import Lockout
from edge.door.messages import Grant, Happening, LinkEvent, Signal
from edge.door.settings import DoorSettings
from edge.errors import LinkError
from edge.gallery.gallery import Gallery
from edge.gallery.records import Person
from edge.limits import GRANT_LIFE_S
from edge.tracking.tracker import Scene
from firmware_host.audit.log import AuditLog

_NOBODY = 0  # People are numbered from 1.


class Links(Protocol):
    @property
    def tampered(self) -> bool: ...
    def grant(self, grant: Grant) -> None: ...
    def show(self, signal: Signal) -> None: ...


class Doorkeeper:
    """`hear`, `fault` and `test` may be called from any thread, and the rest from one."""

    def __init__(
        self,
        settings: DoorSettings,
        gallery: Gallery,
        log: AuditLog,
        tell: Callable[[Decision | LinkEvent], None],
        now_s: Callable[[], float] = time.monotonic,
        lockout: Lockout | None = None,
    ) -> None:
        self._gallery, self._log, self._tell, self._now_s = gallery, log, tell, now_s
        self._door = Door(settings, self._objection, SystemRandom(), lockout)
        self._token: Card | str | None = None  # The card or PIN that awaits a face.
        self._events: queue.SimpleQueue[LinkEvent] = queue.SimpleQueue()
        self._tampered = False

    def hear(self, event: LinkEvent) -> None:
        if event.grant and event.grant.person_id == _NOBODY:
            detail = "; ".join(filter(None, ["a test of the output", event.detail]))
            event = replace(event, grant=None, detail=detail)
        self._log.event(event)
        self._events.put(event)
        if event.happening == Happening.TAMPER:
            self._tampered = True
            # Stored, so that a restart does not rearm the door.
            self._gallery.hold_grants("tamper")

    def see(self, scene: Scene, captured_s: float, links: Links) -> None:
        self._gallery.grants_held()  # Reads a changed roster now, and not in the deciding frame.
        self._turn(links, lambda: self._recheck(captured_s) + self._door.see(scene, captured_s))

    def wait(self, links: Links) -> None:
        """Between frames, so that cards are heard and lamps go out while the camera is down."""
        self._turn(links, list)

    def tell_rest(self) -> None:
        """After the links have closed."""
        for event in self._waiting_events():
            self._tell(event)

    def fault(self) -> str | None:
        """Why nobody at all is let in just now."""
        if self._tampered:
            return "the tamper input has tripped, so the door grants nothing"
        if self._log.fault:
            return f"the door grants nothing while its log cannot be written: {self._log.fault}"
        if self._gallery.grants_held():
            return "all grants are held until `facespan rights release`"
        return None

    def test(self, links: Links) -> None:
        """Unlock once for nobody, unless the door is shut to everyone."""
        expires_s = self._now_s() + GRANT_LIFE_S
        if fault := self.fault():
            raise LinkError(fault)
        links.grant(Grant(_NOBODY, None, expires_s))

    def _turn(self, links: Links, decide: Callable[[], list[Decision]]) -> None:
        self._tampered |= links.tampered
        events = self._waiting_events()
        decisions = [decision for event in events for decision in self._react(event)]
        decisions += decide()
        for decision in decisions:
            self._carry_out(decision, links)
        links.show(self._door.signal(self._now_s()))
        news: list[Decision | LinkEvent] = [*events, *decisions]
        for item in news:  # Last, since a terminal can be slow.
            self._tell(item)

    def _waiting_events(self) -> list[LinkEvent]:
        return [self._events.get() for _ in range(self._events.qsize())]

    def _react(self, event: LinkEvent) -> list[Decision]:
        if token := event.card or event.pin:
            if event.happening in (Happening.CARD_READ, Happening.PIN_ENTERED):
                self._token = token
                return self._door.present(self._gallery.holder(token), event.at_s)
        elif event.happening == Happening.GRANT_DROPPED and event.grant:
            self._door.unserved(event.grant.person_id, event.at_s)
        return []

    def _recheck(self, captured_s: float) -> list[Decision]:
        """A card that is taken away counts no longer, even if it was shown a moment before."""
        if not (self._token and (holder := self._door.holder(captured_s))):
            self._token = None
            return []
        is_theirs = (owner := self._gallery.holder(self._token)) and owner.id == holder.id
        return [] if is_theirs else self._door.present(None, captured_s)

    def _objection(self, person: Person) -> str | None:
        if self._tampered:
            return "tampered"
        if self._log.fault:
            return "log_unwritable"
        return self._gallery.rights(person.id).refusal(self._log.clock.now())

    def _carry_out(self, decision: Decision, links: Links) -> None:
        person_id = decision.person.id if decision.person else None
        kind = "allowed" if decision.allowed else "refused"
        self._log.record(kind, decision.reason, person_id=person_id, score=decision.score)
        if decision.allowed and person_id is not None:
            card = self._gallery.rights(person_id).card
            links.grant(Grant(person_id, card, decision.at_s + GRANT_LIFE_S))
