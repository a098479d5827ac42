"""Kept visits, sealed. One that is past its time is never read out, erased yet or not."""

import base64
import math
import secrets
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from sqlite3 import Connection

from edge import limits
from edge.errors import UsageError, VisitError
from edge.gallery.changes import Act
from edge.gallery.sealing import digest, seal_json, unseal_json
from edge.results import Track
from firmware_host.audit.gallery import AuditedGallery
from firmware_host.clock import Moment
from firmware_host.visits import database

_DAY_S = 86400.0


@dataclass(frozen=True)
class KeptVisit:
    id: str
    moment: Moment
    removals: int  # how many people had been removed when it began
    camera: str
    person_id: int | None
    reason: str
    views: int


class VisitStore:
    """Threads may share one. `days` is 0 while none are kept."""

    def __init__(self, gallery: AuditedGallery) -> None:
        self._gallery, self._home = gallery, gallery.home
        self._key = digest(gallery.roster().secret, "visits")
        self._turn = threading.RLock()
        self.days = 0

    def keep_for(self, days: int) -> None:
        """0 erases them all."""
        if not 0 <= days <= limits.MAX_VISIT_DAYS:
            raise UsageError(f"visits are kept for up to {limits.MAX_VISIT_DAYS} days, not {days}")
        with self._turn:
            if not days:
                self.days = 0
                database.destroy(self._home)
            else:
                if not database.exists(self._home):
                    database.create(self._home)
                with database.transaction(self._home, write=True) as db:
                    self._prune(db)  # A longer time brings back none that had expired.
                    db.execute("UPDATE keeping SET days = ?", (days,))
                    self._prune(db)
        self._gallery.note(
            Act.VISITS, "kept" if days else "not kept", f"days: {days}" if days else ""
        )

    def add(self, removals: int, track: Track, views: Sequence[bytes]) -> None:
        """Nothing is added if they are off, or if someone was removed since the visit began."""
        with self._turn:
            if not database.exists(self._home):
                return
            with database.transaction(self._home, write=True) as db:
                # Asked under the file's lock, for which a removal's erasing waits.
                if removals != self.removals():
                    return
                token, moment = secrets.token_hex(8), self._gallery.clock.read()
                entry = self._gallery.roster().named(track.name) if track.name else None
                facts = moment, removals, track.camera, entry and entry.id, track.reason, len(views)
                texts = [base64.b64encode(view).decode() for view in views]
                row = (
                    token,
                    seal_json(self._key, f"visit {token}", facts),
                    seal_json(self._key, f"views {token}", texts),
                )
                db.execute("INSERT INTO visits VALUES (?, ?, ?)", row)
                self._prune(db)

    def removals(self) -> int:
        return len(self._gallery.roster().removed)

    def recent(self) -> list[KeptVisit]:
        """Newest first. Asking erases those that are past their time."""
        with self._turn:
            if not database.exists(self._home):
                self.days = 0
                return []
            with database.transaction(self._home, write=True) as db:
                return self._prune(db)

    def find(self, token: str) -> tuple[KeptVisit, list[bytes]]:
        """A visit, and its views as JPEG."""
        if database.exists(self._home):
            with database.transaction(self._home) as db:
                rows = db.execute("SELECT facts, views FROM visits WHERE id = ?", (token,))
                for facts, views in rows:
                    visit = self._unexpired(token, facts, self._gallery.clock.read())
                    texts = unseal_json(self._key, f"views {token}", views)
                    if visit and texts and visit.removals == self.removals():
                        return visit, [base64.b64decode(text) for text in texts]
        raise VisitError("that visit is no longer kept")

    def erase(self, token: str) -> None:
        with self._turn, database.transaction(self._home, write=True) as db:
            db.execute("DELETE FROM visits WHERE id = ?", (token,))
        self._gallery.note(Act.VISITS, "one erased")

    def _prune(self, db: Connection) -> list[KeptVisit]:
        (days,) = db.execute("SELECT days FROM keeping").fetchone() or (0,)
        self.days = days if days in range(limits.MAX_VISIT_DAYS + 1) else 0
        now, removals, kept = self._gallery.clock.read(), self.removals(), list[KeptVisit]()
        newest_first = "SELECT rowid, id, facts FROM visits ORDER BY rowid DESC"
        for row, token, facts in db.execute(newest_first).fetchall():
            visit = self._unexpired(token, facts, now)
            if visit and visit.removals == removals and len(kept) < limits.MAX_KEPT_VISITS:
                kept.append(visit)
            else:
                db.execute("DELETE FROM visits WHERE rowid = ?", (row,))
        return kept

    def _unexpired(self, token: str, sealed: object, now: Moment) -> KeptVisit | None:
        if not (facts := unseal_json(self._key, f"visit {token}", sealed)):
            return None
        visit = KeptVisit(token, Moment(*facts[0]), *facts[1:])
        return visit if _age_s(visit.moment, now) < self.days * _DAY_S else None


def _age_s(then: Moment, now: Moment) -> float:
    """Within one boot the uptime knows it. Where nothing does, the visit counts as too old."""
    if then.boot_id == now.boot_id:
        return now.uptime_s - then.uptime_s
    if then.doubt or now.time_s < then.time_s - _DAY_S:
        return math.inf
    return max(now.time_s - then.time_s, now.uptime_s)
