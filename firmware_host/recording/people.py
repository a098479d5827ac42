"""Who was enrolled at each moment of a recording, so that a replay needs only a scratch gallery.

Crops are sealed under their person's own key, so erasing the person ends these copies too. Names
are sealed under the home's secret. Cards, PINs and schedules are left out.
"""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from edge import limits
from edge.door.rights import NO_RIGHTS, Rights
from edge.door.schedule import ALWAYS
from edge.errors import GalleryError
from edge.gallery import roster, sealing
from edge.gallery.encoding import is_sound_crop
from edge.gallery.gallery import Gallery
from firmware_host.formats.shapes import (
    COUNT,
    NAME,
    PERSON_ID,
    Many,
    ShapeError,
    checked,
    parsed,
    whole,
)
from firmware_host.recording.entries import Entry, EntryWriter

_log = logging.getLogger(__name__)

_SOME_RIGHTS = Rights(ALWAYS)  # A robot only asks whether there are any.
_PEOPLE = Many([PERSON_ID, NAME, COUNT, bool, bool], 0, limits.MAX_PEOPLE)
_PERSON = {"crops": whole(0, limits.MAX_CROPS_PER_PERSON)}


def key_of(gallery: Gallery) -> bytes:
    return sealing.digest(gallery.roster().secret, "recording")


def key_of_crops(person: roster.Entry) -> bytes:
    return sealing.digest(person.key, "recording")


def opened(key: bytes, entry: Entry) -> bytes:
    if (inside := sealing.unseal(key, entry.kind, entry.data)) is None:
        raise ShapeError(f"a {entry.kind} entry has been altered")
    return inside


class PeopleRecorder:
    def __init__(self, gallery: Gallery, writer: EntryWriter) -> None:
        self._gallery, self._writer, self._key = gallery, writer, key_of(gallery)
        self._revision: int | None = None
        self._takes: dict[int, int] = {}

    def catch_up(self) -> None:
        """A "people" entry, then a "person" and their "crop"s for each who is new or changed."""
        now = self._gallery.roster()
        if now.revision == self._revision or self._writer.stopped:
            return
        entries = now.entries.values()
        changed = {each.id: each for each in entries if self._takes.get(each.id) != each.takes}
        people = [
            [each.id, each.name, each.takes, each.rights != NO_RIGHTS, each.id in changed]
            for each in entries
        ]
        sealed = partial(sealing.seal_json, self._key, "people", people)
        self._writer.add("people", {"last_id": now.last_person_id, "count": len(people)}, sealed)
        for each in changed.values():
            crops = self._crops_of(each, now.revision)
            self._writer.add("person", {"crops": len(crops)})
            for crop in crops:
                self._writer.add(
                    "crop", {}, partial(sealing.seal, key_of_crops(each), "crop", crop)
                )
        self._revision, self._takes = now.revision, {each.id: each.takes for each in entries}

    def _crops_of(self, person: roster.Entry, revision: int) -> list[bytes]:
        try:
            return self._gallery.encoded_crops(person)
        except GalleryError:
            if self._gallery.revision() == revision:
                raise
            return []  # Changed again just now, which the next entry will show.


class PeopleReplayer:
    def __init__(self, scratch: Gallery, home: Gallery) -> None:
        self._scratch, self._key, self._has_warned = scratch, key_of(home), False
        self._enrolled = home.roster().entries

    def apply(self, entry: Entry, following: Iterator[Entry]) -> None:
        """Takes the crops that belong to a "people" entry from `following`."""
        checked(entry.facts, {"last_id": COUNT, "count": COUNT}, "people")
        people = checked(parsed(opened(self._key, entry), "people"), _PEOPLE, "people")
        before, kept, changed = self._scratch.roster(), [], []
        for person_id, name, takes, has_rights, has_crops in people:
            rights = _SOME_RIGHTS if has_rights else NO_RIGHTS
            if has_crops:
                changed.append(roster.Entry(person_id, name, sealing.new_key(), takes, (), rights))
            if has_crops and person_id in self._enrolled:
                continue
            if person_id in before.entries:  # perhaps learnt again from the recording's frames
                kept.append(replace(before.entries[person_id], name=name, rights=rights))
            elif has_crops and not self._has_warned:
                _log.warning("people who are no longer enrolled go unnamed, so events may differ")
                self._has_warned = True
        with_crops = ((each, crops) for each in changed if (crops := self._crops(each, following)))
        after = replace(before, last_person_id=entry.facts["last_id"])
        self._scratch.fill(after, with_crops, (), kept)

    def _crops(self, whose: roster.Entry, following: Iterator[Entry]) -> list[bytes]:
        person = next(following, None)
        count = checked(person.facts, _PERSON, "person")["crops"] if person else 0
        sealed = [entry.data for _, entry in zip(range(count), following, strict=False)]
        if whose.id not in self._enrolled:
            return []
        key = key_of_crops(self._enrolled[whose.id])
        crops = [crop for data in sealed if (crop := sealing.unseal(key, "crop", data))]
        checked(crops, Many(is_sound_crop), "a crop")
        return crops
