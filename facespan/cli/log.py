"""Show or export the audit log: decisions, door events and administrative changes.

log                                               the latest 50 records
log --person Ada --kind refused --on tuesday      why was she refused on Tuesday?
log --since 2027-03-01 --until 2027-03-31 --csv   a month, for a spreadsheet

A DAY is a date, with a time if you like, or today, yesterday or the latest such weekday.
"""

import argparse
import io
import sys
from collections.abc import Iterable, Iterator
from itertools import islice

from edge.errors import UsageError
from facespan.cli.common.options import between
from facespan.cli.common.output import DONE, REFUSED, Output
from facespan.cli.common.records import counted
from firmware_host.audit.gallery import AuditedGallery
from firmware_host.audit.records import POOL_OF, Kind, Pool, Record
from firmware_host.audit.search import Search
from firmware_host.home import default_home

_SHOWN_BY_DEFAULT = 50
_KINDS = [str(kind) for kind in (*Pool, *POOL_OF)]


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
    if args.on is not None and (args.since, args.until) != (None, None):
        raise UsageError("give --on, or --since and --until, not both")
    with AuditedGallery(args.home or default_home(), verify=False) as gallery:
        gallery.log_changes()
        search = Search(
            gallery,
            person_id=args.id if args.person is None else gallery.roster().find(args.person).id,
            kinds=args.kind or (),
            reasons=args.reason or (),
            days={word: getattr(args, word) for word in ("on", "since", "until")},
        )
        is_plain = not (args.csv or args.json)
        last = args.last or (_SHOWN_BY_DEFAULT if is_plain and not search.is_narrowed else None)
        records: Iterable[Record] = search.records(newest_first=bool(last))
        if last:
            records = reversed(list(islice(records, last)))
        if args.csv:
            _print_csv(search.csv_lines(records))
        else:
            _print(search, records, output)
        if is_plain and search.counts["shown"] == last and not args.last:
            output.text(f"These are the latest {last}. For more, give --last N or --since DAY.")
        for remark in _remarks(search):
            output.note(remark)
    return REFUSED if search.counts[Kind.DAMAGED] else DONE


def _remarks(search: Search) -> Iterator[str]:
    if count := search.counts["nameless"]:
        yield (
            f"{counted(count, 'more refusal')} named nobody, as when a face is not recognised. "
            "To see them, leave out the person."
        )
    if count := search.counts["doubtful"]:
        yield (
            f"{counted(count, 'more record')} may belong here, made while the clock was not "
            "trusted. To see them, leave out the days."
        )
    if count := search.counts[Kind.DAMAGED]:
        yield f"facespan: the log has {counted(count, 'damaged record')}, left out here"


def _print(search: Search, records: Iterable[Record], output: Output) -> None:
    any_doubt = False
    for record in records:
        any_doubt |= bool(record.doubt)
        when = f"{search.time_of(record):%a %Y-%m-%d %H:%M:%S}{'?' if record.doubt else ' '}"
        text = " ".join(filter(None, (when, search.who(record), search.what(record))))
        output.result(search.fields(record), text)
    if not search.counts["shown"]:
        output.text(
            f"No such record{search.period}." if search.is_narrowed else "The log is empty."
        )
    if any_doubt:
        output.text("? marks a time from a clock that was not trusted. The order is right.")


def _print_csv(lines: Iterable[str]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    sys.stdout.writelines(lines)
    sys.stdout.flush()
