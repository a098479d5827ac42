"""A thread that stays connected to the broker, so that the main loop never waits for it."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple, Self

from edge import limits
from edge.errors import LinkError, cause_of
from firmware_host.mqtt.connection import Connection
from firmware_host.mqtt.settings import MqttSettings
from firmware_host.mqtt.topics import OFFLINE, ONLINE, Topics
from firmware_host.pacing import Backoff

_POLL_S = 1.0
_FIRST_RETRY_S, _LONGEST_RETRY_S = 0.25, 5.0
_CLOSING_S = 2.0

_log = logging.getLogger(__name__)


class _Event(NamedTuple):
    topic: str
    payload: str
    deadline_s: float


class MqttLink:
    """`states` gives what the broker should retain, by topic. `on_change` is told of being up.

    Both are called on the link's thread. It subscribes to nothing, so no message can command it.
    """

    def __init__(
        self,
        settings: MqttSettings,
        topics: Topics,
        states: Callable[[], Mapping[str, str]],
        on_change: Callable[[bool], None],
    ) -> None:
        self._settings, self._topics = settings, topics
        self._states, self._on_change = states, on_change
        self._events: queue.Queue[_Event | None] = queue.Queue(limits.MAX_QUEUED_MQTT_EVENTS)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._stay_connected, name="mqtt", daemon=True)
        self._fault = ""
        self.up = False

    def __enter__(self) -> Self:
        self._on_change(False)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        with suppress(queue.Full):
            self._events.put_nowait(None)
        self._thread.join(_CLOSING_S)

    def send(self, topic: str, payload: str, at_s: float) -> None:
        """Never blocks. What cannot leave soon after `at_s`, a monotonic time, is dropped."""
        if self.up:
            with suppress(queue.Full):
                self._events.put_nowait(_Event(topic, payload, at_s + limits.MAX_RESULT_AGE_S))

    def _stay_connected(self) -> None:
        backoff = Backoff(_FIRST_RETRY_S, _LONGEST_RETRY_S)
        will = self._topics.availability, OFFLINE
        while not self._closing.is_set():
            began_s = time.monotonic()
            try:
                with Connection(self._settings, self._topics.device, will) as connection:
                    self._serve(connection)
            except Exception as error:  # whatever it was, the link must come back
                cause = cause_of(error)
                self._report(cause if isinstance(error, LinkError) else f"MQTT: {cause}")
            # Two boxes with one id throw each other out, which should not happen at full speed.
            if time.monotonic() - began_s > 2 * _LONGEST_RETRY_S:
                backoff.reset()
            self._closing.wait(backoff.next_s())

    def _serve(self, connection: Connection) -> None:
        retained: dict[str, str] = {}
        while not (self._closing.is_set() and self._events.empty()):
            for topic, payload in {**self._states(), self._topics.availability: ONLINE}.items():
                if retained.get(topic) != payload:
                    connection.retain(topic, payload)
                    retained[topic] = payload
            self._report("")
            with suppress(queue.Empty):
                if (event := self._events.get(timeout=_POLL_S)) and not connection.announce(*event):
                    _log.warning("MQTT: dropped a late event for %s", event.topic)
            connection.tend()

    def _report(self, fault: str) -> None:
        if self._closing.is_set():  # a new link may have taken over
            return
        if fault and fault != self._fault:
            _log.warning("%s", fault)
        elif self._fault and not fault:
            _log.warning("MQTT broker %s is back", self._settings.label)
        self._fault = fault
        if self.up != (not fault):
            self.up = not fault
            self._on_change(self.up)
