"""The people enrolled in one home."""

from __future__ import annotations

import logging
import os
import re
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any, Self
from zoneinfo import ZoneInfo

from edge import limits
from edge.door.cards import Card
from edge.door.rights import NO_RIGHTS, Rights, zone_named
from edge.errors import GalleryError, PersonNameError, RightsError
from edge.gallery import changes
from edge.gallery.changes import Act, Change, change_to
from edge.gallery.database import KEY_FILE, Database
from edge.gallery.names import clean_name
from edge.gallery.records import Crop, Person
from edge.gallery.roster import Entry, Roster
from edge.gallery.sealing import NONCE_BYTES, digest, seal, unseal

# NumPy and Pillow load only where pixels are handled, so that listing people stays quick.
if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_log = logging.getLogger(__name__)


class _TakesSeen(threading.local):
    """For each person, the take up to which this thread knows their crops."""

    def __init__(self) -> None:
        self.of: dict[int, int] = {}


class Gallery:
    """Safe to use from several threads and processes. A change is on disk when its call returns.

    The home is made on first use. Whatever is read is authenticated, and damage raises
    `GalleryError`. Opening also runs `verify` on a gallery small enough for that to be quick;
    `verify=False` opens one with a damaged crop, so that its person can be removed. `locked` is
    for a caller that already holds the home alone.
    """

    def __init__(
        self, home: str | os.PathLike[str], *, verify: bool = True, locked: bool = False
    ) -> None:
        self.home = Path(home)
        self._database = Database(self.home, locked=locked)
        self._committed: Roster | None = None
        self._last_read: tuple[object, Roster] | None = None
        self._takes_seen = _TakesSeen()
        try:
            crops = sum(person.crops for person in self.people())
            if verify and crops <= limits.MAX_CROPS_VERIFIED_ON_OPENING:
                self.verify()
        except GalleryError:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def revision(self) -> int:
        """Rises when anyone, in any process, is enrolled, renamed or removed, or rights change."""
        with self._database.connection() as db:
            rows = db.execute("SELECT revision FROM roster").fetchall()
        if not rows or not isinstance(rows[0][0], int):
            raise self._database.damaged("its list of people is missing")
        return rows[0][0]

    def people(self) -> list[Person]:
        """Everyone, in order of first enrolment."""
        return [entry.person() for entry in self.roster().entries.values()]

    def roster(self) -> Roster:
        """As it is now. While nothing changes, this costs no more than `revision`."""
        roster = self._committed
        if roster is None or roster.revision != self.revision():
            with self._database.transaction() as db:
                self._committed = roster = self._roster(db)
        return roster

    def rights(self, person_id: int) -> Rights:
        """Someone who has been removed has none."""
        roster = self.roster()
        rights = entry.rights if (entry := roster.entries.get(person_id)) else NO_RIGHTS
        return replace(rights, zone=_zone_of(roster), held=bool(roster.held))

    def zone(self) -> ZoneInfo | None:
        return _zone_of(self.roster())

    def holder(self, card_or_pin: Card | str) -> Person | None:
        roster = self.roster()
        token = _pin_digest(roster, card_or_pin) if isinstance(card_or_pin, str) else card_or_pin
        return entry.person() if (entry := roster.holders.get(token)) else None

    def grants_held(self) -> bool:
        """True from a restore or `hold_grants` until the owner releases them."""
        return bool(self.roster().held)

    def pin_digest(self, pin: str) -> str:
        """A new PIN in the form that `Rights` keeps."""
        low, high = limits.MIN_PIN_DIGITS, limits.MAX_PIN_DIGITS
        if not re.fullmatch(f"[0-9]{{{low},{high}}}", pin):
            raise RightsError(f"a PIN is {low} to {high} digits")
        return _pin_digest(self.roster(), pin)

    def set_rights(
        self, wanted: Mapping[int | str, Mapping[str, Any]], *, imported: bool = False
    ) -> list[Person]:
        """Replace some fields of `Rights` for each name or id, for all of them or none.

        Returns the people for whom that changed anything.
        """
        with self._change() as db:
            before = self._roster(db)
            entries = [(before.find(who), fields) for who, fields in wanted.items()]
            changed = {
                entry.id: rights
                for entry, fields in entries
                if (rights := replace(entry.rights, **fields)) != entry.rights
            }
            after = before.with_rights(changed) if changed else before
            records = [_rights_change(before.entries[who], after.entries[who]) for who in changed]
            if imported:
                summary = f"{len(changed)} of {len(wanted)} people changed"
                records.insert(0, Change(Act.IMPORTED, detail=summary))
            self._save(db, after, *records)
        return [after.entries[who].person() for who in changed]

    def set_zone(self, name: str) -> None:
        """The site's time zone, in which all schedules and dates are read."""
        zone_named(name)
        with self._change() as db:
            self._save(db, self._roster(db).revised(zone=name), Change(Act.CLOCK, "zone", name))

    def hold_grants(self, cause: str) -> None:
        """Refuse everyone, across restarts too. While they are held, this writes nothing."""
        if not self.grants_held():
            with self._change() as db:
                roster = self._roster(db).revised(held=str(cause) or "unknown")
                self._save(db, roster, Change(Act.HELD, roster.held))

    def release_grants(self) -> None:
        with self._change() as db:
            if (roster := self._roster(db)).held:
                self._save(db, roster.revised(held=""), Change(Act.RELEASED, roster.held))

    def note(self, act: Act | str, reason: str = "", detail: str = "") -> None:
        """Record an administrative change made outside the gallery, such as a pairing."""
        with self._change() as db:
            self._note(db, Change(Act(act), reason, detail))

    def waiting_changes(self) -> dict[int, Change]:
        with self._database.transaction() as db:
            return changes.waiting(db, self._database.key)

    def forget_changes(self, up_to: int) -> None:
        with self._database.transaction(write=True) as db:
            changes.forget(db, up_to)

    def encoded_crops(self, entry: Entry) -> list[bytes]:
        """One person's crops as a backup carries them."""
        with self._database.transaction() as db:
            return list(self._stored_crops(db, entry).values())

    def fill(
        self,
        roster: Roster,
        people: Iterable[tuple[Entry, list[bytes]]],
        waiting: Iterable[Change],
        kept: Iterable[Entry] = (),
    ) -> None:
        """Make a new gallery hold `roster`'s settings, and these people and encoded crops.

        A replay's scratch gallery is filled again and again, and lists who is `kept` from before.
        """
        entries, last_crop_id = {entry.id: entry for entry in kept}, roster.last_crop_id
        takes_added = {}
        with self._database.transaction(write=True) as db:
            for change in waiting:
                changes.add(db, self._database.key, change)
            for entry, crops in people:
                numbered = dict(enumerate(crops, last_crop_id + 1))
                _insert(db, entry, numbered)
                entries[entry.id] = replace(entry, crop_ids=tuple(numbered))
                last_crop_id, takes_added[entry.id] = last_crop_id + len(crops), entry.takes
            in_order = dict(sorted(entries.items()))
            self._save(db, roster.revised(entries=in_order, last_crop_id=last_crop_id))
        self._takes_seen.of |= takes_added

    def crops(self, person_id: int) -> list[Crop]:
        """One person's crops, oldest first. `UnknownPersonError` if they have been removed."""
        from edge.gallery.encoding import crop_from_bytes

        with self._database.transaction() as db:
            entry = self._roster(db).find(person_id)
            stored = self._stored_crops(db, entry)
        self._takes_seen.of[entry.id] = entry.takes
        return [crop_from_bytes(data, crop_id) for crop_id, data in stored.items()]

    def add_take(
        self,
        name: str,
        crops: Iterable[Crop],
        *,
        drop: Iterable[int] = (),
        spare_rights: bool = False,
        cache: Mapping[str, NDArray[np.float32]] | None = None,
        checked_id: int | None = None,
    ) -> Person:
        """Add crops to `name`, who may be new, and in the same step delete their crops `drop`.

        Here and in `remove`, `spare_rights` refuses to touch anyone who has door rights.
        `cache` has arrays by key, as for `store_cache`, so that no reader has to make them.
        `checked_id` is whose the name was when the face was checked against it, or 0 if nobody's.
        """
        from edge.gallery.encoding import crop_to_bytes

        crops, drop = list(crops), set(drop)
        if not crops:
            raise GalleryError(f"a take for {name!r} needs at least one crop")
        with self._change() as db:
            roster = self._roster(db)
            if spare_rights:
                roster.require_no_rights(name)
            known = roster.named(name)
            if checked_id not in (None, known.id if known else 0):
                raise GalleryError(f"{name!r} was enrolled or removed meanwhile; try again")
            before = known or roster.newcomer(name)
            kept = [crop_id for crop_id in before.crop_ids if crop_id not in drop]
            if len(kept) + len(crops) > limits.MAX_CROPS_PER_PERSON:
                raise GalleryError(
                    f"{before.name!r} would have over {limits.MAX_CROPS_PER_PERSON} crops"
                )
            added = dict(enumerate(crops, roster.last_crop_id + 1))
            entry = replace(before, takes=before.takes + 1, crop_ids=(*kept, *added))
            _delete(db, entry, drop.intersection(before.crop_ids))
            _insert(db, entry, {at: crop_to_bytes(crop, entry.takes) for at, crop in added.items()})
            change = change_to(entry, Act.ENROLLED, detail=f"take {entry.takes}")
            self._save(db, roster.including(entry), change)
            if knows_crops := self._takes_seen.of.get(entry.id, 0) == before.takes:
                for key, array in (cache or {}).items():
                    _store_array(db, entry, key, array)
        if knows_crops:
            self._takes_seen.of[entry.id] = entry.takes
        return entry.person()

    def rename(self, who: int | str, new_name: str) -> Person:
        """Rename the person with that name or id. Two people are never merged."""
        with self._change() as db:
            roster = self._roster(db)
            before = roster.find(who)
            entry = replace(before, name=clean_name(new_name))
            if (roster.named(new_name) or entry).id != entry.id:
                raise PersonNameError(f"someone else is already enrolled as {entry.name!r}")
            change = change_to(entry, Act.RENAMED, detail=f"was {before.name}")
            self._save(db, roster.including(entry), change)
        return entry.person()

    def remove(self, who: int | str, *, spare_rights: bool = False) -> Person:
        """Erase the person with that name or id: name, key, rights, crops and cache."""
        with self._change() as db:
            roster = self._roster(db)
            entry = roster.find(who)
            if spare_rights:
                roster.require_no_rights(who)
            _delete(db, entry, entry.crop_ids)
            self._save(db, roster.without(entry), change_to(entry, Act.REMOVED))
        return entry.person()

    def cached(
        self, key: str, only: Collection[int] | None = None
    ) -> dict[int, NDArray[np.float32]]:
        """The arrays stored under `key`, by person id, for everyone or `only` some.

        A damaged one is left out like a missing one, since the crops can make it again.
        """
        from edge.gallery.encoding import array_from_bytes

        with self._database.transaction() as db:
            entries = self._roster(db).entries
            query = "SELECT person_id, sealed FROM cache WHERE person_id = ? AND key = ?"
            wanted = entries if only is None else only
            rows = [row for person_id in wanted for row in db.execute(query, (person_id, key))]
        return {
            entry.id: array_from_bytes(data)
            for person_id, sealed in rows
            if (entry := entries.get(person_id))
            and (data := unseal(entry.key, _cache_label(entry, key), sealed))
        }

    def store_cache(self, key: str, arrays: Mapping[int, NDArray[np.float32]]) -> None:
        """Keep arrays made from people's crops, until those crops change.

        An array is stored only if the calling thread has seen that person's present crops,
        through `crops` or by adding them itself. Any other could be stale, and is skipped.
        Failing to write is only logged, so that a full disk does not stop recognition.
        """
        if not arrays:
            return
        try:
            with self._database.transaction(write=True) as db:
                entries = self._roster(db).entries
                for person_id, array in arrays.items():
                    entry = entries.get(person_id)
                    if entry and self._takes_seen.of.get(entry.id) == entry.takes:
                        _store_array(db, entry, key, array)
        except GalleryError as error:
            _log.warning("features were not cached: %s", error)

    def verify(self) -> None:
        """Authenticate every crop, a person at a time so that writers get their turn."""
        self._last_read = None  # so that the roster is authenticated again too
        for person in self.people():
            with self._database.transaction() as db:
                if entry := self._roster(db).entries.get(person.id):
                    self._stored_crops(db, entry)

    def _moment(self) -> Any:
        """What to date a change with. There is no clock here, so a host overrides this."""

    def _changed(self) -> None:
        """Called once a change is on disk, for a host to move it to the audit log."""

    @contextmanager
    def _change(self) -> Iterator[Connection]:
        with self._database.transaction(write=True) as db:
            yield db
        self._changed()

    def _note(self, db: Connection, *made: Change) -> None:
        moment = self._moment()
        for change in made:
            changes.add(db, self._database.key, replace(change, moment=moment))

    def _roster(self, db: Connection) -> Roster:
        stamp = _roster_stamp(db)
        if (last := self._last_read) and last[0] == stamp:
            return last[1]
        rows = db.execute("SELECT revision, sealed FROM roster").fetchall()
        roster = Roster.unsealed(self._database.key, *rows[0]) if len(rows) == 1 else None
        if roster is None:
            raise self._database.damaged(
                f"its list of people is altered, or {KEY_FILE} is not its key"
            )
        self._last_read = stamp, roster
        return roster

    def _save(self, db: Connection, roster: Roster, *made: Change) -> None:
        self._note(db, *made)
        row = roster.revision, roster.sealed(self._database.key)
        db.execute("UPDATE roster SET revision = ?, sealed = ?", row)
        self._last_read = _roster_stamp(db), roster

    def _stored_crops(self, db: Connection, entry: Entry) -> dict[int, bytes]:
        stored = {}
        for crop_id in entry.crop_ids:
            rows = db.execute("SELECT sealed FROM crops WHERE id = ?", (crop_id,)).fetchall()
            data = unseal(entry.key, f"crop {crop_id}", rows[0][0]) if rows else None
            if data is None:
                raise self._database.damaged(
                    f"a crop of {entry.name!r} is altered or missing",
                    "remove that person and enrol them again",
                )
            stored[crop_id] = data
        return stored


def _roster_stamp(db: Connection) -> list[tuple[int, bytes]]:
    """Tells one stored roster from any other, without reading what may be megabytes."""
    stamp = []
    for row, revision in db.execute("SELECT rowid, revision FROM roster").fetchall():
        with db.blobopen("roster", "sealed", row, readonly=True) as sealed:
            stamp.append((revision, sealed.read(NONCE_BYTES)))
    return stamp


def _zone_of(roster: Roster) -> ZoneInfo | None:
    return zone_named(roster.zone) if roster.zone else None


def _pin_digest(roster: Roster, pin: str) -> str:
    return digest(roster.secret, f"pin {pin}")[:16].hex()


def _rights_change(before: Entry, after: Entry) -> Change:
    old, new = before.rights, after.rights
    reason = "changed"
    if bool(old.schedule) != bool(new.schedule):
        reason = "given" if new.schedule else "withdrawn"
    words = [new.times()]
    if old.card and not new.card:
        words.append("card taken away")
    if new.pin != old.pin:
        words.append("new PIN" if new.pin else "PIN taken away")
    if new.consent != old.consent:
        words.append(f"consent {new.consent or 'taken away'}")
    return change_to(after, Act.RIGHTS, reason, ", ".join(words))


def _insert(db: Connection, entry: Entry, crops: Mapping[int, bytes]) -> None:
    for crop_id, data in crops.items():
        sealed = seal(entry.key, f"crop {crop_id}", data)
        db.execute("INSERT INTO crops VALUES (?, ?)", (crop_id, sealed))


def _delete(db: Connection, entry: Entry, crop_ids: Iterable[int]) -> None:
    """Delete some of a person's crops, and with them everything cached for that person."""
    db.executemany("DELETE FROM crops WHERE id = ?", [(int(crop_id),) for crop_id in crop_ids])
    db.execute("DELETE FROM cache WHERE person_id = ?", (entry.id,))


def _store_array(db: Connection, entry: Entry, key: str, array: NDArray[np.float32]) -> None:
    from edge.gallery.encoding import array_to_bytes

    sealed = seal(entry.key, _cache_label(entry, key), array_to_bytes(array))
    db.execute("REPLACE INTO cache VALUES (?, ?, ?)", (entry.id, key, sealed))


def _cache_label(entry: Entry, key: str) -> str:
    return f"cache {entry.takes} {key}"
