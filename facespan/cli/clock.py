"""Show the time and whether it is trusted, vouch for it, or set the site's time zone.

clock                      the time, and whether timed rights can rely on it
clock zone Europe/Berlin   the zone in which schedules, dates and the log are read
clock trust                say that the time is right, on a box with no network: until it restarts
clock trust --battery      and from then on, since the box has a battery clock
"""

import argparse
from datetime import datetime

from edge.errors import UsageError
from edge.gallery.changes import Act
from facespan.cli.common.output import DONE, Output
from firmware_host.audit.gallery import AuditedGallery
from firmware_host.audit.wording import DOUBTS
from firmware_host.home import default_home


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", default="show", choices=["show", "zone", "trust"])
    parser.add_argument("zone", nargs="?", metavar="ZONE")
    parser.add_argument("--battery", action="store_true", help="with `trust`")


def run(args: argparse.Namespace, output: Output) -> int:
    if (args.action == "zone") != (args.zone is not None):
        raise UsageError("a zone goes with `clock zone`, like `clock zone Europe/Berlin`")
    if args.battery and args.action != "trust":
        raise UsageError("--battery goes with `clock trust`")
    with AuditedGallery(args.home or default_home(), verify=False) as gallery:
        if args.action == "zone":
            gallery.set_zone(args.zone)
        elif args.action == "trust":
            gallery.clock.vouch(battery=args.battery)
            gallery.note(Act.CLOCK, "trusted", "with a battery" if args.battery else "")
        moment, zone = gallery.clock.read(), gallery.zone()
        gallery.clock.remember()
    now = datetime.fromtimestamp(moment.time_s).astimezone(zone)
    output.result(
        {
            "time": now.isoformat(timespec="seconds"),
            "zone": zone and zone.key,
            "doubt": moment.doubt,
            "battery": gallery.clock.has_battery,
        },
        f"{now:%a %Y-%m-%d %H:%M:%S %Z}, {zone or 'with no zone set for the site'}",
    )
    output.text(
        f"Not trusted: {DOUBTS[moment.doubt]}. Timed rights wait for the network's time, or until "
        "you have checked the clock and run `facespan clock trust`."
        if moment.doubt
        else "Trusted."
    )
    return DONE
