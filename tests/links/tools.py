"""What the tests of door links share."""

import os
import select
import threading
import time
from contextlib import closing, contextmanager

from edge.door.cards import Card
from edge.door.messages import Grant, Happening
from firmware_host.links.codec import Decoder, encode
from firmware_host.links.opening import LinkSettings, open_links
from firmware_host.links.port import Port
from tests.tools.controller import Controller
from tests.tools.system import wait_for

OUTCOMES = Happening.UNLOCKED, Happening.CARD_SENT, Happening.GRANT_DROPPED
CARDS = [Card(26, 255, 1), Card(34, 1, 65535), Card(35, 4095, 123456), Card(37, 65535, 524287)]


class Door:
    """Open links, and all that they have reported."""

    def __init__(self):
        self.events, self.grants, self.links = [], [], None

    def of(self, *happenings):
        return [event for event in list(self.events) if event.happening in happenings]

    def expect(self, happening, detail="", count=1):
        wait_for(lambda: sum(detail in event.detail for event in self.of(happening)) >= count)
        return self.of(happening)[-1]

    def send_grant(self, life_s=5.0, card=None, person_id=1):
        self.grants.append(Grant(person_id, card, time.monotonic() + life_s))
        self.links.grant(self.grants[-1])

    def outcome(self):
        wait_for(lambda: len(self.of(*OUTCOMES)) >= len(self.grants))
        return self.of(*OUTCOMES)[-1]

    def grant(self, *args, **settings):
        self.send_grant(*args, **settings)
        return self.outcome()


@contextmanager
def opened(home, *, wait=True, **settings):
    """On leaving, it checks that each grant had exactly one outcome."""
    door = Door()
    with open_links(home, LinkSettings(**settings), door.events.append) as door.links:
        if wait:
            wait_for(lambda: door.links.up)
        yield door
    assert sorted(id(event.grant) for event in door.of(*OUTCOMES)) == sorted(map(id, door.grants))


class Wire(Controller):
    """A faulty cable to `far_path`. `rule(message)` returns the messages to pass on instead."""

    def __init__(self, path, far_path):
        super().__init__(path)
        self.rule, self.seen = lambda message: [message], []
        self._port, self._lock, self._ending = Port(far_path, 115200), threading.Lock(), False
        self._thread = threading.Thread(target=self._carry, daemon=True)
        self._thread.start()

    def close(self):
        self._ending = True
        self._thread.join()
        self.unplug()

    def of(self, kind):
        return [message for message in list(self.seen) if message.kind == kind]

    def lose(self, is_lost):
        self.rule = lambda message: [] if is_lost(message) else [message]

    def to_controller(self, data):
        with self._lock:
            assert self._port.write(data, time.monotonic() + 20)

    def to_host(self, data):
        os.write(self._near, data)

    def _carry(self):
        routes = {
            self._near: (Decoder(), self.to_controller),
            self._port.fileno(): (Decoder(), self.to_host),
        }
        with closing(self._port):
            while not self._ending:
                for source in select.select(routes, [], [], 0.02)[0]:
                    decoder, send = routes[source]
                    for message in decoder.feed(os.read(source, 4096)):
                        passed = self.rule(message)
                        self.seen.append(message)
                        send(b"".join(map(encode, passed)))

    def exchanges(self, count=2):
        """Wait until the controller has dealt with all that was sent to it."""
        before = len(self.of("ACK"))
        wait_for(lambda: len(self.of("ACK")) >= before + count)
