"""The list of everyone enrolled, with their rights.

It is sealed as one value, so damage cannot change a name or a right, or quietly lose a person.
"""

from __future__ import annotations

import difflib
import hashlib
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from edge import limits
from edge.door.cards import Card
from edge.door.rights import NO_RIGHTS, Rights
from edge.errors import DoorRightsError, GalleryError, RightsError, UnknownPersonError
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
    rights: Rights = NO_RIGHTS
    versions: tuple[str, ...] = ("new",)  # a random word for each state of the rights, newest last

    @property
    def mark(self) -> str:
        """Tells this person from all others, in any copy of the gallery, and reveals nothing."""
        return hashlib.sha256(self.key).hexdigest()[:16]

    def person(self) -> Person:
        return Person(self.id, self.name, self.takes, len(self.crop_ids))

    def having(self, rights: Rights) -> Entry:
        versions = (*self.versions, secrets.token_hex(4))[-limits.MAX_RIGHTS_VERSIONS :]
        return replace(self, rights=rights, versions=versions)

    def plain(self) -> dict[str, Any]:
        rights = None if self.rights == NO_RIGHTS else self.rights.plain()
        return {**vars(self), "key": self.key.hex(), "rights": rights}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Entry:
        return cls(
            plain["id"],
            plain["name"],
            bytes.fromhex(plain["key"]),
            plain["takes"],
            tuple(plain["crop_ids"]),
            Rights.from_plain(plain["rights"]) if plain["rights"] else NO_RIGHTS,
            tuple(plain["versions"]),
        )


@dataclass(frozen=True)
class Roster:
    """Immutable, so that threads can share it: a change returns a new roster."""

    revision: int = 0
    last_person_id: int = 0
    last_crop_id: int = 0
    entries: dict[int, Entry] = field(default_factory=dict)
    removed: dict[str, int] = field(default_factory=dict)  # the id that each mark had
    zone: str | None = None
    held: str = ""  # why all grants are held, if they are
    # Keys the PINs and the audit log. Unlike the gallery's key, it moves with a backup.
    secret: bytes = field(default_factory=sealing.new_key, repr=False)

    @cached_property
    def holders(self) -> dict[Card | str, Entry]:
        """By card, and by the digest of a PIN."""
        return {token: entry for entry in self.entries.values() for token in tokens_of(entry)}

    @cached_property
    def _by_name(self) -> dict[str, Entry]:
        return {entry.name: entry for entry in self.entries.values()}

    def named(self, name: str) -> Entry | None:
        return self._by_name.get(clean_name(name))

    def find(self, who: int | str) -> Entry:
        """The person with that name or id."""
        entry = self.named(who) if isinstance(who, str) else self.entries.get(who)
        if entry is None:
            alike = isinstance(who, str) and self.spelt_like(who)
            fix = f"; did you mean {alike!r}?" if alike else ""
            raise UnknownPersonError(f"nobody is enrolled as {who!r}{fix}")
        return entry

    def spelt_like(self, name: str) -> str | None:
        """The enrolled name that `name` is most likely a slip for."""
        names = {entry.name.casefold(): entry.name for entry in self.entries.values()}
        alike = difflib.get_close_matches(name.casefold(), names, 1, 0.8)
        return names[alike[0]] if alike else None

    def require_no_rights(self, who: int | str) -> None:
        """A card, PIN or date counts too: such a person's rights may only be suspended."""
        entry = self.named(who) if isinstance(who, str) else self.entries.get(who)
        if entry and entry.rights != NO_RIGHTS:
            raise DoorRightsError(f"{entry.name} has door rights, so a robot may not change them")

    def newcomer(self, name: str) -> Entry:
        if len(self.entries) >= limits.MAX_PEOPLE:
            raise GalleryError(f"the gallery is full: it holds {limits.MAX_PEOPLE} people")
        if self.last_person_id >= limits.MAX_PERSON_ID:
            raise GalleryError(f"the gallery has used all of its {limits.MAX_PERSON_ID} ids")
        return Entry(self.last_person_id + 1, clean_name(name), sealing.new_key())

    def revised(self, **changes: Any) -> Roster:
        return replace(self, revision=self.revision + 1, **changes)

    def including(self, entry: Entry) -> Roster:
        return self.revised(
            last_person_id=max(self.last_person_id, entry.id),
            last_crop_id=max(self.last_crop_id, *entry.crop_ids),
            entries={**self.entries, entry.id: entry},
        )

    def without(self, entry: Entry) -> Roster:
        others = {other.id: other for other in self.entries.values() if other.id != entry.id}
        return self.revised(entries=others, removed={**self.removed, entry.mark: entry.id})

    def with_rights(self, rights: Mapping[int, Rights]) -> Roster:
        """All in one step, so that two people can swap cards."""
        changed = {who: self.entries[who].having(theirs) for who, theirs in rights.items()}
        if self.zone is None and any(theirs.timed for theirs in rights.values()):
            raise RightsError(
                "dates and hours need the site's time zone; "
                "set it first, like `facespan clock zone Europe/Berlin`"
            )
        entries = self.entries | changed
        _require_unique_tokens(entries.values())
        return self.revised(entries=entries)

    def plain(self) -> dict[str, Any]:
        plain = {each.name: getattr(self, each.name) for each in fields(self)}
        entries = [entry.plain() for entry in self.entries.values()]
        return {**plain, "entries": entries, "secret": self.secret.hex()}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Roster:
        entries = {each["id"]: Entry.from_plain(each) for each in plain["entries"]}
        return cls(**{**plain, "entries": entries, "secret": bytes.fromhex(plain["secret"])})

    def sealed(self, key: bytes) -> bytes:
        return sealing.seal_json(key, f"roster {self.revision}", self.plain())

    @classmethod
    def unsealed(cls, key: bytes, revision: int, sealed: object) -> Roster | None:
        plain = sealing.unseal_json(key, f"roster {revision}", sealed)
        return None if plain is None else cls.from_plain(plain)


def tokens_of(entry: Entry) -> list[Card | str]:
    """What a person can present at the door: a card, a PIN, both or neither."""
    return [token for token in (entry.rights.card, entry.rights.pin) if token]


def _require_unique_tokens(entries: Iterable[Entry]) -> None:
    holders: dict[Card | str, Entry] = {}
    for entry in entries:
        for token in tokens_of(entry):
            if (other := holders.setdefault(token, entry)) is not entry:
                raise RightsError(
                    f"{other.name!r} and {entry.name!r} cannot both have card {token}"
                    if isinstance(token, Card)
                    else "that PIN cannot be used; choose another"
                )
