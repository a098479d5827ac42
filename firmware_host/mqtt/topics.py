"""A box's topics, and the messages from which Home Assistant learns of them."""

import json
import secrets
from collections.abc import Iterable
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from edge.files import write_atomically
from firmware_host.mqtt.settings import ID, MqttSettings

ONLINE, OFFLINE = "online", "offline"  # Home Assistant's defaults
ID_FILE = "mqtt.id"


class Seen(StrEnum):
    KNOWN = "known"
    PROBABLE = "probable"
    UNPROVEN = "unproven"
    UNKNOWN = "unknown"
    SPOOF = "spoof"


class Granted(StrEnum):
    UNLOCKED = "unlocked"
    CARD_SENT = "card_sent"


class Topics:
    """No topic holds the name of a person or a camera."""

    def __init__(self, settings: MqttSettings, home: Path) -> None:
        box_id = settings.id or _stored_id(home / ID_FILE)
        self._settings = settings
        self.device = f"facespan-{box_id}"
        self.base = f"{settings.topic_prefix}/{box_id}"
        self.availability, self.seen, self.granted, self.health = (
            f"{self.base}/{leaf}" for leaf in ("availability", "seen", "granted", "health")
        )

    def discovery(self, *, door: bool) -> dict[str, str]:
        """By topic. An empty message removes an entity, as for a box that is no longer a door."""
        if not self._settings.discovery:
            return {}
        problem: dict[str, object] = {
            "state_topic": self.health,
            "value_template": "{{ 'OFF' if value_json.ok else 'ON' }}",
            "json_attributes_topic": self.health,
            "device_class": "problem",
            "entity_category": "diagnostic",
        }
        return dict(
            [
                self._entity("event", "seen", _event(self.seen, Seen)),
                self._entity("event", "granted", _event(self.granted, Granted) if door else {}),
                self._entity("binary_sensor", "problem", problem),
            ]
        )

    def _entity(self, component: str, name: str, fields: dict[str, object]) -> tuple[str, str]:
        common = {
            "name": name.capitalize(),
            "unique_id": f"{self.device}-{name}",
            "availability_topic": self.availability,
            "device": {"identifiers": [self.device], "name": self._settings.name},
            "origin": {"name": "facespan"},
        }
        topic = f"{self._settings.discovery_prefix}/{component}/{self.device}/{name}/config"
        return topic, json.dumps(common | fields) if fields else ""


def _event(topic: str, kinds: Iterable[str]) -> dict[str, object]:
    return {"state_topic": topic, "event_types": list(kinds)}


def _stored_id(path: Path) -> str:
    """Random, since every new Pi has the same host name."""
    with suppress(FileNotFoundError, UnicodeDecodeError):
        if ID.fullmatch(stored := path.read_text()):
            return stored
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(path, (new := secrets.token_hex(4)).encode(), mode=0o600)
    return new
