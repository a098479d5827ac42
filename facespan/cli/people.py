"""List, rename or remove the enrolled people, or check the gallery.

people [list]           everyone, with their takes and views
people rename OLD NEW   change a name
people remove NAME...   erase people and everything kept about them
people check            look for damage in every stored view
"""

import argparse
from dataclasses import asdict

from edge.errors import PersonNameError, UnknownPersonError, UsageError
from edge.gallery.gallery import Gallery
from facespan.cli.common.output import DONE, REFUSED, Output
from facespan.cli.common.records import counted
from firmware_host.audit.gallery import AuditedGallery
from firmware_host.home import default_home


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", default="list", choices=list(_ACTIONS))
    parser.add_argument("names", nargs="*", default=[], metavar="NAME")


def run(args: argparse.Namespace, output: Output) -> int:
    action, counts, wanted = _ACTIONS[args.action]
    if len(args.names) not in counts:
        raise UsageError(f"`people {args.action}` takes {wanted}")
    # Removing someone is the remedy for their damaged crop, so damage must not prevent it.
    with AuditedGallery(args.home or default_home(), verify=args.action != "remove") as gallery:
        return action(gallery, args.names, output)


def _list(gallery: Gallery, _: list[str], output: Output) -> int:
    people = gallery.people()
    output.text(
        "     id  takes  views  name"
        if people
        else "Nobody is enrolled. Try `facespan enroll NAME PHOTO...`."
    )
    for p in people:
        output.result(asdict(p), f"{p.id:7}  {p.takes:5}  {p.crops:5}  {p.name}")
    return DONE


def _rename(gallery: Gallery, names: list[str], output: Output) -> int:
    person = gallery.rename(*names)
    output.result({**asdict(person), "was": names[0]}, f"{names[0]} is now {person.name}")
    return DONE


def _remove(gallery: Gallery, names: list[str], output: Output) -> int:
    status = DONE
    for name in names:
        try:
            person = gallery.remove(name)
        except (PersonNameError, UnknownPersonError) as error:
            output.refusal({"name": name, "removed": False}, error)
            status = REFUSED
        else:
            output.result({**asdict(person), "removed": True}, f"{person.name} is removed")
    return status


def _check(gallery: Gallery, _: list[str], output: Output) -> int:
    gallery.verify()
    crops = sum(person.crops for person in gallery.people())
    output.result({"intact": True, "crops": crops}, f"No damage in {counted(crops, 'view')}.")
    return DONE


# Each action, how many names it takes, and the same in words.
_ACTIONS = {
    "list": (_list, range(1), "no name"),
    "rename": (_rename, range(2, 3), "two names, OLD and NEW; quote a name with spaces"),
    "remove": (_remove, range(1, 1 << 31), "at least one name"),
    "check": (_check, range(1), "no name"),
}
