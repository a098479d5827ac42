"""Finding records in the log and exporting them, for the command and the admin page."""

import csv
import io
import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain, islice

from edge import limits
from edge.door.rights import Refusal
from edge.errors import RightsError, UsageError
from edge.gallery.changes import Act
from edge.gallery.names import printable
from firmware_host.audit.gallery import AuditedGallery
from firmware_host.audit.records import POOL_OF, Kind, Place, Pool, Record
from firmware_host.audit.store import Store
from firmware_host.audit.wording import sentence
from firmware_host.formats.dates import day_of, end_of, recent_date, start_of
from firmware_host.formats.spreadsheet import as_text

_TIMED_REFUSALS = (Refusal.NOT_ALLOWED_NOW, Refusal.NOT_YET_VALID, Refusal.EXPIRED)
_COLUMNS = (
    *("time", "time_doubt", "kind", "reason", "person_id", "name", "camera", "score"),
    *("card_bits", "card_facility", "card_number", "detail", "via"),
)


class Search:
    """`kinds` may name pools too. `days` has the text, if any, for `on`, `since` and `until`."""

    def __init__(
        self,
        gallery: AuditedGallery,
        *,
        person_id: int | None = None,
        kinds: Collection[str] = (),
        reasons: Collection[str] = (),
        days: Mapping[str, str | None],
    ) -> None:
        self._store, self._zone, self._roster = Store(gallery), gallery.zone(), gallery.roster()
        self._person_id, self._kinds, self._reasons = person_id, set(kinds), reasons
        self._times_s, self.period = self._period(days, gallery.clock.read().time_s)
        self.is_narrowed = bool(person_id or self.period or kinds or reasons)
        # Of the records `shown`, and of those left out though they might belong.
        self.counts: Counter[str] = Counter()

    def records(self, *, newest_first: bool) -> Iterator[Record]:
        read = self._store.read(times_s=self._times_s, newest_first=newest_first)
        return filter(self._is_wanted, read)

    def page(self, size: int, before: Place | None) -> tuple[list[Record], Place | None]:
        """Newest first, and where the next page begins. Its work is bounded, so it may be short."""
        pools = {POOL_OF.get(kind, kind) for kind in self._kinds}
        read = self._store.read(
            person_id=self._person_id,
            pool=pools.pop() if len(pools) == 1 else None,
            times_s=self._times_s,
            newest_first=True,
            beyond=before,
            at_a_time=size + 1,
        )
        found, last = list[Record](), None
        for record in islice(read, limits.MAX_LOG_RECORDS_A_SEARCH):
            if self._is_wanted(record):
                if len(found) == size:
                    return found, last
                found.append(record)
            last = last if record.kind == Kind.DAMAGED else record.place
        return found, last if next(read, None) else None

    def time_of(self, record: Record) -> datetime:
        return datetime.fromtimestamp(record.time_s, UTC).astimezone(self._zone)

    def name_of(self, record: Record) -> str | None:
        entry = self._roster.entries.get(record.person_id or 0)
        return entry.name if entry else None

    def who(self, record: Record) -> str:
        removed = f"(removed, id {record.person_id})" if record.person_id else ""
        return self.name_of(record) or removed

    def what(self, record: Record) -> str:
        """For the person asked about, a refusal by the clock comes with their rights then."""
        earlier = []
        if self._person_id and record.reason in _TIMED_REFUSALS:
            earlier = [change for change in self._rights if change.place < record.place]
        return sentence(record) + (f"; rights then: {earlier[-1].detail}" if earlier else "")

    def fields(self, record: Record) -> dict[str, object]:
        card = map(int, record.card.split(":")) if record.card else (None, None, None)
        values = (
            *(self.time_of(record).isoformat(timespec="seconds"), record.doubt, record.kind),
            *(record.reason, record.person_id, self.name_of(record), record.camera, record.score),
            *(*card, record.detail, record.via),
        )
        return dict(zip(_COLUMNS, values, strict=True))

    def csv_lines(self, records: Iterable[Record]) -> Iterator[str]:
        yield "\ufeff"  # or Excel takes UTF-8 for the local code page
        rows = (self.fields(record).values() for record in records)
        for row in chain([_COLUMNS], rows):
            csv.writer(line := io.StringIO()).writerow(
                as_text(printable(value)) if isinstance(value, str) else value for value in row
            )
            yield line.getvalue()

    @cached_property
    def _rights(self) -> list[Record]:
        theirs = self._store.read(person_id=self._person_id, pool=Pool.ADMIN)
        return [record for record in theirs if record.kind == Act.RIGHTS]

    def _is_wanted(self, record: Record) -> bool:
        since_s, until_s = self._times_s
        is_theirs = self._person_id in (None, record.person_id)
        if record.kind == Kind.DAMAGED:
            self.counts[Kind.DAMAGED] += 1
        elif not self._is_of_interest(record):
            pass
        elif not since_s <= record.time_s < until_s:
            self.counts["doubtful"] += is_theirs
        elif is_theirs:
            self.counts["shown"] += 1
            return True
        elif record.kind == Kind.REFUSED and record.person_id is None:
            self.counts["nameless"] += 1
        return False

    def _is_of_interest(self, record: Record) -> bool:
        kinds, reasons = self._kinds, self._reasons
        is_of_kind = not kinds or record.kind in kinds or POOL_OF[record.kind] in kinds
        return is_of_kind and (not reasons or record.reason in reasons)

    def _period(
        self, texts: Mapping[str, str | None], now_s: float
    ) -> tuple[tuple[float, float], str]:
        """The times asked for, and the same in words."""
        zone = self._zone
        today = datetime.fromtimestamp(now_s, zone).date()
        try:
            days = {
                word: recent_date(text, today) for word, text in texts.items() if text is not None
            }
        except RightsError as error:
            raise UsageError(str(error).partition(", or give --date-order")[0]) from error
        if "on" in days:
            days["on"] = day_of(days["on"])
        first, last = days.get("on", days.get("since")), days.get("on", days.get("until"))
        since_s = start_of(first).replace(tzinfo=zone).timestamp() if first else -math.inf
        until_s = end_of(last).replace(tzinfo=zone).timestamp() if last else math.inf
        words = "".join(f" {word} {day:%a} {day}" for word, day in days.items())
        if until_s <= since_s:
            raise UsageError(f"there is no time{words}")
        return (since_s, until_s), words
