"""Changing rights as an owner asks for it, by command or on the admin page."""

import re
import shutil
from collections.abc import Iterable, Mapping
from typing import Any

from edge.door.cards import Card
from edge.door.schedule import ALWAYS
from edge.errors import RightsError
from edge.gallery.gallery import Gallery
from edge.gallery.roster import Entry
from firmware_host.backup.restore import REPLACED_FOLDER
from firmware_host.rights.importing import field_readers

# The card and PIN stay theirs, so that the log can name them.
WITHDRAWN: Mapping[str, None] = dict.fromkeys(("schedule", "valid_from", "valid_until"))


def read_fields(texts: Mapping[str, str | None], date_order: str | None = None) -> dict[str, Any]:
    """The fields of `Rights` from what was typed. `none` clears one, and None leaves it out."""
    return {
        field: None if text == "none" else read(text)
        for word, (field, read) in field_readers(date_order, _card).items()
        if (text := texts.get(word)) is not None
    }


def change_rights(
    gallery: Gallery, entries: Iterable[Entry], fields: Mapping[str, Any], *, give: bool
) -> None:
    """For all of them or none. Unless asked to `give`, it lets nobody new in."""
    wanted: dict[int | str, Mapping[str, Any]] = {}
    for entry in entries:
        wanted[entry.id] = fields
        if entry.rights.schedule is None and give:
            wanted[entry.id] = {"schedule": ALWAYS, **fields}
        elif entry.rights.schedule is None and "schedule" in fields:
            raise RightsError(f"{entry.name!r} has no rights to change; use `rights give`")
    gallery.set_rights(wanted)


def release_grants(gallery: Gallery) -> str:
    """End the hold on all grants. Returns its cause, which is empty if there was none."""
    cause = gallery.roster().held
    gallery.release_grants()
    shutil.rmtree(gallery.home / REPLACED_FOLDER, ignore_errors=True)
    return cause


def _card(text: str) -> Card:
    if not re.fullmatch(r"[0-9]{1,20}(:[0-9]{1,20}){2}", text):
        raise RightsError(f"write a card as BITS:FACILITY:NUMBER, like 26:12:3456, not {text!r}")
    return Card(*map(int, text.split(":")))
