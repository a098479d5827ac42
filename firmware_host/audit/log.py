"""The running service's way into the log. Recording never waits for the disk."""

import logging
import math
import os
import threading
import time
from collections import Counter
from pathlib import Path
from typing import Any, Self

from edge import limits
from edge.door.cards import Card
from edge.door.messages import LinkEvent
from edge.errors import AuditError, GalleryError, UsageError
from edge.gallery.gallery import Gallery
from firmware_host.audit.records import POOL_OF, Kind, Pool, Record
from firmware_host.audit.store import Store
from firmware_host.clock import WallClock
from firmware_host.pacing import Budget

_log = logging.getLogger(__name__)
_TICK_S = 0.5
_RETRY_S = 5.0
_TIDY_S = 86400.0  # an idle log is pruned too


class AuditLog:
    """Threads may share one. It records its own start and stop, so that gaps show.

    `fault` is None while records reach the disk, and otherwise says why they do not. They then
    wait in memory, and writing is tried again.
    """

    def __init__(self, home: str | os.PathLike[str], *, clock: WallClock | None = None) -> None:
        self._gallery = Gallery(home, verify=False)
        self._store = Store(self._gallery)
        self.clock = clock or WallClock(Path(home))
        self.fault: str | None = None
        self._queues: dict[Pool, list[Record]] = {pool: [] for pool in Pool}
        self._lost: Counter[str] = Counter()
        # These spare the flash.
        self._budgets = {pool: Budget(30, 60.0) for pool in Pool}
        self._budgets[Pool.GRANTS] = Budget(60, 5.0)
        self._queue_turn, self._write_turn = threading.Lock(), threading.Lock()
        self._closing = threading.Event()
        self.record(Kind.STARTED, "")
        self.flush()
        self._writer = threading.Thread(target=self._keep_writing, name="audit", daemon=True)
        self._writer.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Write what is left. Safe to call twice."""
        if not self._closing.is_set():
            self._closing.set()
            self._writer.join()
            self.record(Kind.STOPPED, "")
            self.flush()
            self._gallery.close()

    def record(
        self,
        kind: str,
        reason: str,
        *,
        person_id: int | None = None,
        camera: str = "",
        score: float | None = None,
        detail: str = "",
        card: Card | None = None,
    ) -> None:
        """Put no name or card in `detail`: erasing finds them by `person_id` and `card`."""
        if kind not in POOL_OF:
            raise UsageError(f"the audit log has no records of kind {kind!r}")
        record = self._dated(
            kind,
            reason,
            person_id=None if person_id is None else int(person_id),
            camera=_short(camera),
            score=round(float(score), 4) if score is not None and math.isfinite(score) else None,
            detail=_short(detail),
            card=str(card or ""),
        )
        with self._queue_turn:
            if len(queue := self._queues[POOL_OF[kind]]) < limits.MAX_QUEUED_RECORDS:
                queue.append(record)
            else:
                self._lost[str(kind)] += 1

    def event(self, event: LinkEvent) -> None:
        """What a link reported, with the link as its reason. A PIN is never kept."""
        grant = event.grant
        self.record(
            event.happening,
            event.link,
            person_id=grant.person_id if grant else None,
            detail=event.detail,
            card=event.card or (grant.card if grant else None),
        )

    def flush(self) -> None:
        """Write now, and wait for the disk."""
        with self._write_turn:
            self._tried_s = time.monotonic()
            with self._queue_turn:
                taken = {pool: list(queue) for pool, queue in self._queues.items()}
                lost = self._lost.copy()
            records = [record for queue in taken.values() for record in queue]
            for kind, count in lost.items():
                records.append(self._dated(Kind.LOST, kind, detail=f"{count} records"))
            try:
                self._store.write(records, self.clock.read())
            except (AuditError, GalleryError) as error:
                if self.fault != str(error):
                    _log.warning("%s", error)
                self.fault = str(error)
                return
            self.fault = None
            with self._queue_turn:
                self._lost -= lost
                for pool, written in taken.items():
                    del self._queues[pool][: len(written)]

    def _dated(self, kind: str, reason: str, **rest: Any) -> Record:
        _, uptime_s, time_s, doubt = self.clock.read()
        return Record(str(kind), _short(reason), uptime_s, time_s, doubt, **rest)

    def _is_due(self) -> bool:
        now_s = time.monotonic()
        if now_s - self._tried_s > (_RETRY_S if self.fault else _TIDY_S):
            return True
        return not self.fault and any(
            queue and self._budgets[pool].spend(now_s) for pool, queue in self._queues.items()
        )

    def _keep_writing(self) -> None:
        try:
            while not self._closing.wait(_TICK_S):
                self.clock.read()  # A box that is only briefly online must not miss that.
                self.clock.remember()
                if self._is_due():
                    self.flush()
        except Exception as error:
            self.fault = f"the audit log's writer has stopped: {error!r}"
            raise


def _short(text: str) -> str:
    return str(text)[: limits.MAX_LOG_TEXT_CHARACTERS]
