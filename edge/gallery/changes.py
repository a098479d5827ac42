"""Administrative changes that wait to enter the audit log.

Each is stored in the transaction that makes it, so no crash leaves a change without its record.
"""

import secrets
from dataclasses import dataclass, field
from enum import StrEnum
from sqlite3 import Connection
from typing import Any

from edge import limits
from edge.gallery.roster import Entry
from edge.gallery.sealing import seal_json, unseal_json


class Act(StrEnum):
    ENROLLED = "enrolled"
    RENAMED = "renamed"
    REMOVED = "removed"
    RIGHTS = "rights"
    IMPORTED = "imported"
    HELD = "held"
    RELEASED = "released"
    CLOCK = "clock"
    PAIRED = "paired"
    BACKUP = "backup"
    RESTORE = "restore"
    TESTED = "tested"
    LOGIN = "login"
    PASSWORD = "password"
    VISITS = "visits"


@dataclass(frozen=True)
class Change:
    kind: str
    reason: str = ""
    detail: str = ""
    person_id: int | None = None
    card: str = ""
    mark: str = ""
    version: str = ""  # of the person's rights afterwards
    moment: Any = None  # whatever the host needs to date it
    token: str = field(default_factory=lambda: secrets.token_hex(8))
    via: str = ""  # where it was made, unless by a command or a program


def change_to(entry: Entry, act: Act, reason: str = "", detail: str = "") -> Change:
    card = entry.rights.card if act in (Act.RIGHTS, Act.REMOVED) else None
    return Change(act, reason, detail, entry.id, str(card or ""), entry.mark, entry.versions[-1])


def add(db: Connection, key: bytes, change: Change) -> None:
    sealed = seal_json(key, "change", vars(change))
    added = db.execute("INSERT INTO changes (sealed) VALUES (?)", (sealed,)).lastrowid or 0
    forget(db, added - limits.MAX_LOG_RECORDS)  # the log would not keep more either


def waiting(db: Connection, key: bytes) -> dict[int, Change]:
    """By number, oldest first."""
    return {
        number: Change(**plain)
        if (plain := unseal_json(key, "change", sealed))
        else Change("damaged", token=f"damaged {number}")
        for number, sealed in db.execute("SELECT id, sealed FROM changes ORDER BY id")
    }


def forget(db: Connection, up_to: int) -> None:
    db.execute("DELETE FROM changes WHERE id <= ?", (up_to,))
