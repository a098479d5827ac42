"""The service's MQTT part: from its views and news to messages."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from edge.door.messages import Happening, LinkEvent
from firmware_host.mqtt.connection import tls_context
from firmware_host.mqtt.link import MqttLink
from firmware_host.mqtt.seen import Report, SeenReports
from firmware_host.mqtt.topics import Granted, Topics
from firmware_host.service.mode import DoorDecision
from firmware_host.service.station import View
from firmware_host.watch.reporting import Sighting

if TYPE_CHECKING:
    from firmware_host.service.service import Service

_GRANTED = {Happening.UNLOCKED: Granted.UNLOCKED, Happening.CARD_SENT: Granted.CARD_SENT}


class Publisher:
    """Called on the main loop."""

    def __init__(self, link: MqttLink, topics: Topics) -> None:
        self._link, self._topics = link, topics
        self._seen = SeenReports()
        self._allowed: dict[int, DoorDecision] = {}  # by person, until a link has acted on it

    def see(self, view: View) -> None:
        for track in view.tracks:
            self._tell_seen(self._seen.see(track, view.captured_s), view.captured_s)

    def hear(self, news: object) -> None:
        if isinstance(news, Sighting) and news.event == "gone":
            self._tell_seen(self._seen.see_off(news.track), news.at_s)
        elif isinstance(news, DoorDecision) and news.decision.allowed and news.decision.person:
            self._allowed[news.decision.person.id] = news
        elif isinstance(news, LinkEvent) and news.grant:
            # Not on the decision alone: what a link refuses must not reach a lock this way.
            allowed = self._allowed.pop(news.grant.person_id, None)
            if allowed and news.happening in _GRANTED:
                self._tell_granted(_GRANTED[news.happening], allowed, news.at_s)

    def _tell_seen(self, report: Report | None, at_s: float) -> None:
        if report:
            self._send(
                self._topics.seen,
                at_s,
                event_type=report.kind,
                name=report.name,
                camera=report.track.camera,
                live=report.live,
                reason=report.reason,
                track=report.track.id,
            )

    def _tell_granted(self, kind: Granted, allowed: DoorDecision, at_s: float) -> None:
        if person := allowed.decision.person:
            self._send(
                self._topics.granted,
                at_s,
                event_type=kind,
                name=person.name,
                camera=allowed.camera,
                live=allowed.live,
                reason=allowed.decision.reason,
                person_id=person.id,
            )

    def _send(self, topic: str, at_s: float, **fields: object) -> None:
        moment = datetime.fromtimestamp(time.time() - (time.monotonic() - at_s), UTC)
        payload = fields | {"time": moment.isoformat(timespec="milliseconds")}
        self._link.send(topic, json.dumps(payload), at_s)


@contextmanager
def open_mqtt(service: "Service") -> Iterator[None]:
    settings = service.settings.mqtt
    assert settings is not None
    if settings.tls:
        tls_context(settings)  # so that a reload with a missing file keeps the old settings
    topics = Topics(settings, service.home)
    discovery = topics.discovery(door=service.settings.mode == "door")

    def states() -> dict[str, str]:
        health = service.health()
        if not health.links.get("mqtt"):  # which would be its own fault
            return discovery
        return discovery | {topics.health: json.dumps({"ok": health.ok, "faults": health.faults})}

    with MqttLink(settings, topics, states, lambda up: service.set_link("mqtt", up)) as link:
        publisher = Publisher(link, topics)
        with service.views.subscribe(publisher.see), service.news.subscribe(publisher.hear):
            yield
