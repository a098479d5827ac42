"""Give, show and withdraw the right to enter, and keep people's cards, PINs and consent.

rights [show] [NAME...]     what people have, and whether it lets them in now
rights give NAME...         let them in: always, or as --schedule, --from and --until say
rights set NAME...          change those, a card, a PIN or a consent date, and give nothing new
rights withdraw NAME...     let them in no longer
rights import FILE          cards and rights from a spreadsheet's CSV: all of it or nothing
rights release              end the hold on all grants, after a restore or tampering

The value `none` takes away a date, a card or a consent.
"""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from edge.door.cards import CARD_BITS
from edge.door.rights import Refusal
from edge.errors import PersonNameError, RightsError, UnknownPersonError, UsageError
from facespan.cli.common.output import DONE, REFUSED, Output
from facespan.cli.common.prompts import read_secret
from firmware_host.audit.gallery import AuditedGallery
from firmware_host.formats.dates import ORDERS
from firmware_host.home import default_home
from firmware_host.rights.changes import WITHDRAWN, change_rights, read_fields, release_grants
from firmware_host.rights.importing import ImportOptions, read_rights

_FIELD_OPTIONS = ("schedule", "from", "until", "card", "pin", "no_pin", "consent", "date_order")
_IMPORT_OPTIONS = ("date_order", "card_bits", "encoding", "ignore")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", default="show", choices=list(_ACTIONS))
    parser.add_argument("names", nargs="*", default=[], metavar="NAME")
    add = parser.add_argument_group("give and set").add_argument
    add("--schedule", help="always, or like 'mon-fri 08:00-18:00; sat 22:00-06:00'")
    add("--from", metavar="DATE", help="like 2027-03-01 or '2027-03-01 08:00'")
    add("--until", metavar="DATE", help="a date with no time includes that whole day")
    add("--card", metavar="BITS:FACILITY:NUMBER", help="like 26:12:3456")
    add("--pin", action="store_true", help="ask for a new PIN, or read it from standard input")
    add("--no-pin", action="store_true", help="take the PIN away")
    add("--consent", metavar="DATE", help="when the person agreed to be recognised")
    add = parser.add_argument_group("import").add_argument
    add("--date-order", choices=ORDERS, help="how to read 01/02/2027")
    add("--card-bits", type=int, choices=CARD_BITS, help="for a file with no `bits` column")
    add("--encoding", help="for a file that is not UTF-8, such as cp1252")
    add("--ignore", action="append", metavar="HEADING", help="pass over this column")


def run(args: argparse.Namespace, output: Output) -> int:
    action, counts, wanted, options = _ACTIONS[args.action]
    if len(args.names) not in counts:
        raise UsageError(f"`rights {args.action}` takes {wanted}")
    for option in (*_FIELD_OPTIONS, *_IMPORT_OPTIONS):
        if option not in options and getattr(args, option) not in (None, False):
            raise UsageError(f"--{option.replace('_', '-')} is not for `rights {args.action}`")
    # A damaged crop must not prevent a withdrawal.
    with AuditedGallery(args.home or default_home(), verify=False) as gallery:
        return action(gallery, args, output)


def _show(gallery: AuditedGallery, args: argparse.Namespace, output: Output) -> int:
    roster = gallery.roster()
    if not roster.entries and not args.names:
        output.text("Nobody is enrolled. Try `facespan enroll NAME PHOTO...`.")
    _print(gallery, args.names or roster.entries, output)
    return DONE


def _change(gallery: AuditedGallery, args: argparse.Namespace, output: Output) -> int:
    entries = list(map(gallery.roster().find, args.names))
    if len(entries) > 1 and (args.pin or args.card not in (None, "none")):
        raise UsageError("a card or PIN is for one person")
    fields = _fields(gallery, args)
    if args.action == "set" and not fields:
        raise UsageError("`rights set` needs something to set (see `facespan rights --help`)")
    change_rights(gallery, entries, fields, give=args.action == "give")
    _print(gallery, dict.fromkeys(entry.id for entry in entries), output)
    return DONE


def _withdraw(gallery: AuditedGallery, args: argparse.Namespace, output: Output) -> int:
    """One mistyped name must not leave the others with their rights."""
    status = DONE
    for name in args.names:
        try:
            gallery.set_rights({name: WITHDRAWN})
        except (PersonNameError, UnknownPersonError) as error:
            output.refusal({"name": name, "withdrawn": False}, error)
            status = REFUSED
        else:
            _print(gallery, [name], output)
    return status


def _import(gallery: AuditedGallery, args: argparse.Namespace, output: Output) -> int:
    path = Path(args.names[0])
    options = ImportOptions(
        args.encoding or "utf-8-sig", args.date_order, args.card_bits, args.ignore or ()
    )
    wanted, faults = read_rights(path, gallery.roster(), options)
    if faults:
        output.note(f"Nothing was imported from {path}:")
        for fault in faults:
            output.error(fault)
        return REFUSED
    if not wanted:
        raise RightsError(f"{path} has no rows below its headings")
    changed = gallery.set_rights(wanted, imported=True)
    _print(gallery, wanted, output)
    output.text(f"Changed {len(changed)} of {len(wanted)}.")
    return DONE


def _release(gallery: AuditedGallery, _: argparse.Namespace, output: Output) -> int:
    cause = release_grants(gallery)
    text = f"Grants were held ({cause}), and are released." if cause else "No grants are held."
    output.result({"released": bool(cause), "cause": cause or None}, text)
    return DONE


def _fields(gallery: AuditedGallery, args: argparse.Namespace) -> dict[str, Any]:
    try:
        fields = read_fields(vars(args), args.date_order)
    except RightsError as error:
        raise UsageError(str(error)) from error
    if args.pin and args.no_pin:
        raise UsageError("give --pin or --no-pin, not both")
    if args.pin or args.no_pin:
        fields["pin"] = gallery.pin_digest(read_secret("PIN", twice=True)) if args.pin else None
    return fields


def _print(gallery: AuditedGallery, people: Iterable[int | str], output: Output) -> None:
    roster, now, refusals = gallery.roster(), gallery.clock.now(), set()
    for entry in list(map(roster.find, people)):
        rights = gallery.rights(entry.id)
        refusals.add(refusal := rights.refusal(now))
        record = {
            **rights.plain(),
            "schedule": rights.schedule and str(rights.schedule),
            "pin": bool(rights.pin),
        }
        words = [
            rights.times(),
            rights.card and f"card {rights.card}",
            rights.pin and "a PIN",
            rights.consent and f"consent {rights.consent}",
        ]
        state = "" if not rights.schedule else f"  [{refusal or 'allowed now'}]"
        output.result(
            {"id": entry.id, "name": entry.name, **record, "refusal": refusal},
            f"{entry.name}: {', '.join(str(word) for word in words if word)}{state}",
        )
    if roster.held:
        output.note(f"All grants are held ({roster.held}) until `facespan rights release`.")
    if Refusal.CLOCK_UNTRUSTED in refusals:
        output.note("Timed rights wait for a trusted clock: see `facespan clock`.")


_ANY, _SOME = range(1 << 31), range(1, 1 << 31)
# Each action, how many names it takes, the same in words, and its options.
_ACTIONS: dict[str, tuple[Callable[..., int], range, str, tuple[str, ...]]] = {
    "show": (_show, _ANY, "names", ()),
    "give": (_change, _SOME, "at least one name", _FIELD_OPTIONS),
    "set": (_change, _SOME, "at least one name", _FIELD_OPTIONS),
    "withdraw": (_withdraw, _SOME, "at least one name", ()),
    "import": (_import, range(1, 2), "one file", _IMPORT_OPTIONS),
    "release": (_release, range(1), "no name", ()),
}
