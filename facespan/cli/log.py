"""Show or export the audit log: decisions, door events and administrative changes.

log                                               the latest 50 records
log --person Ada --kind refused --on tuesday      why was she refused on Tuesday?
log --since 2027-03-01 --until 2027-03-31 --csv   a month, for a spreadsheet

A DAY is a date, with a time if you like, or today, yesterday or the latest such weekday.
"""

import argparse
import csv
import io
import math
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from itertools import islice

from edge.door.rights import Refusal
from edge.errors import RightsError, UsageError
from edge.gallery.changes import Act
from facespan.cli.options import between
from facespan.cli.output import DONE, REFUSED, Output, printable
from facespan.cli.records import counted
from firmware_host.audit.gallery import AuditedGallery
from firmware_host.audit.records import POOL_OF, Kind, Pool, Record
from firmware_host.audit.store import Store
from firmware_host.audit.wording import sentence
from firmware_host.dates import day_of, end_of, recent_date, start_of
from firmware_host.home import default_home
from firmware_host.spreadsheet import as_text

_SHOWN_BY_DEFAULT = 50
_TIMED_REFUSALS = (Refusal.NOT_ALLOWED_NOW, Refusal.NOT_YET_VALID, Refusal.EXPIRED)
_KINDS = [str(kind) for kind in (*Pool, *POOL_OF)]
_COLUMNS = (
    *("time", "time_doubt", "kind", "reason", "person_id", "name", "camera", "score"),
    *("card_bits", "card_facility", "card_number", "detail"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    who = parser.add_mutually_exclusive_group()
    who.add_argument("--person", metavar="NAME")
    who.add_argument("--id", type=between(1, 2**31), help="a person's id, even after their removal")
    parser.add_argument(
        "--kind", action="append", choices=_KINDS, metavar="KIND", help=", ".join(_KINDS)
    )
    parser.add_argument("--reason", action="append", metavar="WORD", help="such as spoof")
    for option in ("--on", "--since", "--until"):
        parser.add_argument(option, metavar="DAY")
    parser.add_argument("--last", type=between(1, 10**9), metavar="N", help="only the latest N")
    parser.add_argument("--csv", action="store_true", help="print CSV that is safe in spreadsheets")


def run(args: argparse.Namespace, output: Output) -> int:
    if args.csv and args.json:
        raise UsageError("give --csv or --json, not both")
    with AuditedGallery(args.home or default_home(), verify=False) as gallery:
        gallery.log_changes()
        search = _Search(gallery, args)
        is_plain = not (args.csv or args.json)
        last = args.last or (_SHOWN_BY_DEFAULT if is_plain and not search.is_narrowed else None)
        records: Iterable[Record] = search.records(newest_first=bool(last))
        if last:
            records = reversed(list(islice(records, last)))
        if args.csv:
            _print_csv(search.fields(record) for record in records)
        else:
            _print(search, records, output)
        if is_plain and search.counts["shown"] == last and not args.last:
            output.text(f"These are the latest {last}. For more, give --last N or --since DAY.")
        for remark in search.remarks():
            output.note(remark)
    return REFUSED if search.counts[Kind.DAMAGED] else DONE


class _Search:
    def __init__(self, gallery: AuditedGallery, args: argparse.Namespace) -> None:
        self._store, self._zone = Store(gallery), gallery.zone()
        self._roster = gallery.roster()
        self._kinds, self._reasons = set(args.kind or _KINDS), args.reason
        self._person_id = args.id if args.person is None else self._roster.find(args.person).id
        self._times_s, self.period = _period(args, gallery.clock.read().time_s, self._zone)
        self.is_narrowed = bool(self._person_id or self.period or args.kind or args.reason)
        self.counts: Counter[str] = Counter()

    def records(self, *, newest_first: bool) -> Iterator[Record]:
        """Counts those that are left out though they might belong."""
        since_s, until_s = self._times_s
        for record in self._store.read(times_s=self._times_s, newest_first=newest_first):
            if record.kind == Kind.DAMAGED:
                self.counts[Kind.DAMAGED] += 1
            elif not self._is_of_interest(record):
                continue
            elif not since_s <= record.time_s < until_s:
                self.counts["doubtful"] += self._person_id in (None, record.person_id)
            elif self._person_id in (None, record.person_id):
                self.counts["shown"] += 1
                yield record
            elif record.kind == Kind.REFUSED and record.person_id is None:
                self.counts["nameless"] += 1

    def _is_of_interest(self, record: Record) -> bool:
        is_of_kind = record.kind in self._kinds or POOL_OF[record.kind] in self._kinds
        return is_of_kind and (not self._reasons or record.reason in self._reasons)

    def remarks(self) -> Iterator[str]:
        if count := self.counts["nameless"]:
            yield (
                f"{counted(count, 'more refusal')} named nobody, as when a face is not recognised. "
                "To see them, leave out the person."
            )
        if count := self.counts["doubtful"]:
            yield (
                f"{counted(count, 'more record')} may belong here, made while the clock was not "
                "trusted. To see them, leave out the days."
            )
        if count := self.counts[Kind.DAMAGED]:
            yield f"facespan: the log has {counted(count, 'damaged record')}, left out here"

    def rights_at(self, refusal: Record) -> str | None:
        """The person's rights at that moment, if they are the one asked about."""
        if self._person_id is None:
            return None
        place = refusal.boot, refusal.uptime_s
        earlier = [r for r in self._rights if (r.boot, r.uptime_s) < place]
        return earlier[-1].detail if earlier else None

    @cached_property
    def _rights(self) -> list[Record]:
        return [r for r in self._store.read(person_id=self._person_id) if r.kind == Act.RIGHTS]

    def time_of(self, record: Record) -> datetime:
        return datetime.fromtimestamp(record.time_s, UTC).astimezone(self._zone)

    def name_of(self, record: Record) -> str | None:
        entry = self._roster.entries.get(record.person_id or 0)
        return entry.name if entry else None

    def fields(self, record: Record) -> dict[str, object]:
        card = map(int, record.card.split(":")) if record.card else (None, None, None)
        values = (
            *(self.time_of(record).isoformat(timespec="seconds"), record.doubt, record.kind),
            *(record.reason, record.person_id, self.name_of(record), record.camera, record.score),
            *(*card, record.detail),
        )
        return dict(zip(_COLUMNS, values, strict=True))


def _period(
    args: argparse.Namespace, now_s: float, zone: tzinfo | None
) -> tuple[tuple[float, float], str]:
    """The times asked for, and the same in words."""
    if args.on is not None and (args.since, args.until) != (None, None):
        raise UsageError("give --on, or --since and --until, not both")
    today = datetime.fromtimestamp(now_s, zone).date()
    try:
        days = {
            word: recent_date(text, today)
            for word in ("on", "since", "until")
            if (text := getattr(args, word)) is not None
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


def _print(search: _Search, records: Iterable[Record], output: Output) -> None:
    any_doubt = False
    for record in records:
        any_doubt |= bool(record.doubt)
        who = search.name_of(record) or (record.person_id and f"(removed, id {record.person_id})")
        when = f"{search.time_of(record):%a %Y-%m-%d %H:%M:%S}{'?' if record.doubt else ' '}"
        text = " ".join(filter(None, (when, str(who or ""), sentence(record))))
        if record.reason in _TIMED_REFUSALS and (rights := search.rights_at(record)):
            text += f"; rights then: {rights}"
        output.result(search.fields(record), text)
    if not search.counts["shown"]:
        output.text(
            f"No such record{search.period}." if search.is_narrowed else "The log is empty."
        )
    if any_doubt:
        output.text("? marks a time from a clock that was not trusted. The order is right.")


def _print_csv(rows: Iterable[dict[str, object]]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    sys.stdout.write("\ufeff")  # or Excel takes UTF-8 for the local code page
    writer = csv.writer(sys.stdout)
    writer.writerow(_COLUMNS)
    for row in rows:
        writer.writerow(as_text(printable(v)) if isinstance(v, str) else v for v in row.values())
    sys.stdout.flush()
