"""The list of everyone enrolled.

It is sealed as one value, so damage cannot change a name or quietly lose a person or a crop.
"""

from __future__ import annotations

import json
from dataclasses import dataclass, field, replace

from edge import limits
from edge.errors import GalleryError, UnknownPersonError
from edge.gallery import sealing
from edge.gallery.names import clean_name
from edge.gallery.records import Person


@dataclass(frozen=True)
class Entry:
    id: int
    name: str
    key: bytes = field(repr=False)  # forgetting it makes any stray copy of their crops unreadable
    takes: int = 0
    crop_ids: tuple[int, ...] = ()

    def person(self) -> Person:
        return Person(self.id, self.name, self.takes, len(self.crop_ids))


@dataclass(frozen=True)
class Roster:
    """Immutable, so that threads can share it: a change returns a new roster."""

    revision: int = 0
    last_person_id: int = 0
    last_crop_id: int = 0
    entries: dict[int, Entry] = field(default_factory=dict)

    def named(self, name: str) -> Entry | None:
        name = clean_name(name)
        return next((entry for entry in self.entries.values() if entry.name == name), None)

    def find(self, who: int | str) -> Entry:
        """The person with that name or id."""
        entry = self.named(who) if isinstance(who, str) else self.entries.get(who)
        if entry is None:
            raise UnknownPersonError(f"nobody is enrolled as {who!r}")
        return entry

    def newcomer(self, name: str) -> Entry:
        if len(self.entries) >= limits.MAX_PEOPLE:
            raise GalleryError(f"the gallery is full: it holds {limits.MAX_PEOPLE} people")
        if self.last_person_id >= limits.MAX_PERSON_ID:
            raise GalleryError(f"the gallery has used all of its {limits.MAX_PERSON_ID} ids")
        return Entry(self.last_person_id + 1, clean_name(name), sealing.new_key())

    def including(self, entry: Entry) -> Roster:
        return Roster(
            self.revision + 1,
            max(self.last_person_id, entry.id),
            max(self.last_crop_id, *entry.crop_ids),
            {**self.entries, entry.id: entry},
        )

    def without(self, entry: Entry) -> Roster:
        others = {other.id: other for other in self.entries.values() if other.id != entry.id}
        return replace(self, revision=self.revision + 1, entries=others)

    def sealed(self, key: bytes) -> bytes:
        people = [{**vars(entry), "key": entry.key.hex()} for entry in self.entries.values()]
        plain = {
            "last_person_id": self.last_person_id,
            "last_crop_id": self.last_crop_id,
            "people": people,
        }
        text = json.dumps(plain, separators=(",", ":"))
        return sealing.seal(key, f"roster {self.revision}", text.encode())

    @classmethod
    def unsealed(cls, key: bytes, revision: int, sealed: object) -> Roster | None:
        text = sealing.unseal(key, f"roster {revision}", sealed)
        if text is None:
            return None
        plain = json.loads(text)
        entries = {
            p["id"]: Entry(
                p["id"], p["name"], bytes.fromhex(p["key"]), p["takes"], tuple(p["crop_ids"])
            )
            for p in plain["people"]
        }
        return cls(revision, plain["last_person_id"], plain["last_crop_id"], entries)
