"""Reading and writing the log's records, which are sealed with the site's secret."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from edge import limits
from edge.gallery.changes import Act, Change
from edge.gallery.gallery import Gallery
from edge.gallery.merging import REMOVED
from edge.gallery.sealing import digest, seal_json, unseal_json
from firmware_host.audit.database import LOG_FILE, transaction, unusable
from firmware_host.audit.records import POOL_OF, Kind, Place, Pool, Record
from firmware_host.clock import Moment

_COLUMNS = ("boot", "uptime_s", "token", "time_s", "doubt", "person_id")
_SEALED = ("kind", "reason", "camera", "score", "detail", "card", "via")  # older rows lack `via`
_SELECT = f"SELECT {', '.join(_COLUMNS)}, sealed FROM records"
_PAGE_RECORDS = 2000  # a reader lets the writer in between pages


class Store:
    """Every call waits for the disk. `home` is for a log that is not beside its gallery."""

    def __init__(self, gallery: Gallery, *, home: Path | None = None) -> None:
        self._gallery, self._home = gallery, home or gallery.home
        self._roster = gallery.roster()
        self._key = digest(self._roster.secret, "log")
        self._site = digest(self._key, "site")

    def write(self, records: Iterable[Record], now: Moment) -> None:
        """Add `records` and the gallery's waiting changes; then erase and prune."""
        with transaction(self._home, write=True) as db:
            boot, last_change = self._begin(db, now)
            # Read under the log's lock, so that no other process logs or erases in between.
            waiting = self._gallery.waiting_changes()
            roster = self._gallery.roster()
            changes = list(waiting.values())
            tokens = [change.token for change in changes]
            if last_change in tokens:  # logged, and then interrupted before forgetting them
                changes = changes[tokens.index(last_change) + 1 :]
            added = [*records, *_records_of(changes, now)]
            self._put(db, [replace(record, boot=boot) for record in added])
            for change in changes:
                db.execute("UPDATE state SET last_change = ?", (change.token,))
                if change.mark:
                    version = REMOVED if change.kind == Act.REMOVED else change.version
                    row = change.mark, change.person_id, version
                    db.execute("REPLACE INTO people VALUES (?, ?, ?)", row)
            # A record may have waited in a queue while another process erased its person.
            gone = [
                self._roster.entries[who] for who in self._roster.entries - roster.entries.keys()
            ]
            mentioned = {record.person_id for record in added if record.person_id}
            self._erase(
                db,
                (mentioned - roster.entries.keys()).union(entry.id for entry in gone),
                [str(entry.rights.card) for entry in gone if entry.rights.card],
            )
            _prune(db, now)
        self._roster = roster
        if waiting:
            self._gallery.forget_changes(max(waiting))

    def fill(self, records: Iterable[Record], known: Mapping[str, tuple[int, str]]) -> None:
        """Make a new log hold these records, and know its gallery's people as well as `known`."""
        roster = self._roster
        with transaction(self._home, write=True) as db:
            self._put(db, records)
            last_boot = "SELECT coalesce(max(boot), 0) FROM records"
            db.execute(f"UPDATE state SET site = ?, boot = ({last_boot})", (self._site,))
            people = [(each.mark, each.id, each.versions[-1]) for each in roster.entries.values()]
            people += [(mark, person_id, REMOVED) for mark, person_id in roster.removed.items()]
            people += [(mark, *rest) for mark, rest in known.items()]
            db.executemany("INSERT OR IGNORE INTO people VALUES (?, ?, ?)", people)
            mentioned = {who for (who,) in db.execute("SELECT DISTINCT person_id FROM records")}
            self._erase(db, mentioned - {None, *roster.entries}, [])

    def read(
        self,
        *,
        person_id: int | None = None,
        pool: str | None = None,
        times_s: tuple[float, float] = (-math.inf, math.inf),
        newest_first: bool = False,
        beyond: Place | None = None,
        at_a_time: int | None = None,
    ) -> Iterator[Record]:
        """A record with a doubtful time may belong to any `times_s`, so it is always among them."""
        if not (self._home / LOG_FILE).exists():
            return
        past, order = ("<", "DESC") if newest_first else (">", "ASC")
        count = at_a_time or _PAGE_RECORDS
        query = (
            f"{_SELECT} WHERE (boot, uptime_s, token) {past} (?, ?, ?) "
            f"AND (?4 IS NULL OR person_id = ?4) AND {'pool = ?7' if pool else '?7 IS NULL'} "
            "AND (doubt IS NOT NULL OR NOT coalesce(time_s < ?5 OR time_s >= ?6, 0)) "
            f"ORDER BY boot {order}, uptime_s {order}, token {order} LIMIT ?8"
        )
        last: tuple[object, ...] = beyond or (math.inf if newest_first else -math.inf, 0, "")
        while True:
            with transaction(self._home) as db:
                self._state(db)
                rows = db.execute(query, (*last, person_id, *times_s, pool, count)).fetchall()
            yield from map(self._opened, rows)
            if len(rows) < count or last == rows[-1][:3]:
                return
            last, count = rows[-1][:3], min(2 * count, _PAGE_RECORDS)

    def _state(self, db: Connection) -> tuple[str, int, str]:
        row = db.execute("SELECT site, boot_id, boot, last_change FROM state").fetchone()
        if row is None or not isinstance(row[2], int):
            raise unusable(self._home, "is damaged")
        if row[0] not in (None, self._site):
            raise unusable(self._home, "belongs to another gallery")
        return row[1], row[2], row[3]

    def _begin(self, db: Connection, now: Moment) -> tuple[int, str]:
        boot_id, boot, last_change = self._state(db)
        if boot_id != now.boot_id:
            boot += 1
            row = self._site, now.boot_id, boot
            db.execute("UPDATE state SET site = ?, boot_id = ?, boot = ?", row)
        return boot, last_change

    def _put(self, db: Connection, records: Iterable[Record]) -> None:
        names = ", ".join(_COLUMNS)
        statement = f"REPLACE INTO records ({names}, pool, card_tag, sealed) VALUES ({'?,' * 8} ?)"
        for record in records:
            columns = tuple(getattr(record, name) for name in _COLUMNS)
            sealed = seal_json(
                self._key, _label(columns), [getattr(record, name) for name in _SEALED]
            )
            db.execute(statement, (*columns, POOL_OF[record.kind], self._tag(record.card), sealed))

    def _opened(self, row: tuple[Any, ...]) -> Record:
        inside = unseal_json(self._key, _label(row[:-1]), row[-1])
        if inside is None:
            return Record(Kind.DAMAGED, "", 0.0, 0.0, Kind.DAMAGED)
        return Record(**dict(zip(_COLUMNS + _SEALED, [*row[:-1], *inside], strict=False)))

    def _tag(self, card: str) -> bytes | None:
        return digest(self._key, f"card {card}")[:8] if card else None

    def _erase(self, db: Connection, person_ids: set[int], cards: list[str]) -> None:
        """Blank these people's details, and every card they ever had wherever it appears."""
        if not person_ids:
            return
        theirs = self._matching(db, "person_id", person_ids)
        cards = [*cards, *(record.card for record in theirs if record.card)]
        self._put(db, (replace(r, detail="", card="") for r in theirs if r.detail or r.card))
        others = self._matching(db, "card_tag", set(map(self._tag, cards))) if cards else []
        self._put(db, (replace(record, card="") for record in others))

    def _matching(self, db: Connection, column: str, values: set[Any]) -> list[Record]:
        rows = db.execute(f"SELECT {column}, {_SELECT.removeprefix('SELECT')} WHERE {column} > 0")
        records = (self._opened(row[1:]) for row in rows if row[0] in values)
        return [record for record in records if record.kind != Kind.DAMAGED]


def _label(columns: tuple[object, ...]) -> str:
    return "record " + " ".join(map(str, columns))


def _records_of(changes: list[Change], now: Moment) -> Iterator[Record]:
    """They keep their order, even if made in one step, before this boot, or with no clock."""
    uptime_s = now.uptime_s
    for change in reversed(changes):
        made = Moment(*change.moment) if change.moment else now._replace(doubt="logged_late")
        uptime_s = min(uptime_s, made.uptime_s if made.boot_id == now.boot_id else 0.0)
        yield Record(
            change.kind,
            change.reason,
            uptime_s,
            made.time_s,
            made.doubt,
            change.person_id,
            detail=change.detail,
            card=change.card,
            token=change.token,
            via=change.via,
        )
        uptime_s -= 1e-7


def _prune(db: Connection, now: Moment) -> None:
    place = "(boot, uptime_s, token)"
    newest_first = "ORDER BY boot DESC, uptime_s DESC, token DESC"
    for pool in Pool:
        surplus = (
            f"SELECT {place[1:-1]} FROM records WHERE pool = ?1 {newest_first} LIMIT 1 OFFSET ?2"
        )
        db.execute(
            f"DELETE FROM records WHERE pool = ?1 AND {place} <= ({surplus})",
            (pool, limits.MAX_LOG_RECORDS),
        )
    if not now.doubt:
        # A doubtful time says nothing of a record's age, but a later trusted one does.
        oldest_kept_s, last_old = now.time_s - limits.MAX_LOG_AGE_DAYS * 86400, None
        for *where, time_s in db.execute(
            f"SELECT {place[1:-1]}, time_s FROM records WHERE doubt IS NULL ORDER BY boot, uptime_s"
        ):
            if not isinstance(time_s, float) or oldest_kept_s <= time_s <= now.time_s + 86400:
                break
            last_old = where if time_s < oldest_kept_s else last_old
        if last_old:
            db.execute(f"DELETE FROM records WHERE {place} <= (?, ?, ?)", last_old)
