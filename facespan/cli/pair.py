"""Make a random key, and share it with a door controller or an OSDP panel.

With --serial, stop the service first, and press the controller's pairing button when asked. The key
crosses the cable once, so pair over one that you can see. With --osdp, the key is printed for you
to enter at the panel.
"""

import argparse
from pathlib import Path

from edge import limits
from edge.errors import GalleryError, UsageError
from facespan.cli.common import options
from facespan.cli.common.output import DONE, REFUSED, Output
from firmware_host.home import default_home
from firmware_host.links.keys import key_path, new_key
from firmware_host.links.opening import LinkSettings
from firmware_host.links.pairing import install_key


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--serial", metavar="PORT", help="pair with the controller on this port")
    parser.add_argument(
        "--baud",
        type=options.between(limits.MIN_BAUD, limits.MAX_BAUD),
        default=LinkSettings.baud,
        help="the port's speed (default: %(default)s)",
    )
    parser.add_argument(
        "--seconds",
        type=options.between(1.0, limits.MAX_PAIRING_S),
        default=60.0,
        metavar="S",
        help="how long to wait for the button (default: %(default)g)",
    )
    parser.add_argument("--osdp", action="store_true", help="make the key for an OSDP panel")
    parser.add_argument(
        "--replace", action="store_true", help="with --osdp: give up the key that the panel has"
    )


def run(args: argparse.Namespace, output: Output) -> int:
    if (args.serial is not None) == args.osdp:
        raise UsageError("give either --serial PORT or --osdp")
    args.home = args.home or default_home()
    return _pair_panel(args, output) if args.osdp else _pair_controller(args, output)


def _pair_panel(args: argparse.Namespace, output: Output) -> int:
    if (path := key_path(args.home, "osdp")).exists() and not args.replace:
        raise UsageError(f"{path} holds the panel's key already; add --replace for a new one")
    with new_key(args.home, "osdp") as key:
        text = key.hex().upper()
    output.note("Enter this at the panel as the reader's secure channel base key (SCBK):")
    output.result({"link": "osdp", "key": text}, text)
    _log_pairing(args.home, "osdp", output)
    return DONE


def _pair_controller(args: argparse.Namespace, output: Output) -> int:
    def ask_for_button() -> None:
        output.note("Press the controller's pairing button now.")

    with new_key(args.home, "serial") as key:
        tampered = install_key(args.serial, args.baud, key, args.seconds, ask_for_button)
    record = {"link": "serial", "port": args.serial, "tampered": tampered}
    output.result(record, f"paired with {args.serial}")
    _log_pairing(args.home, "serial", output)
    if tampered:
        output.error(
            "the controller's tamper loop is open, so it opens nothing; close it, pair again"
        )
    return REFUSED if tampered else DONE


def _log_pairing(home: Path, link: str, output: Output) -> None:
    """The new key is in force by now, so a gallery that will not open only gets a message."""
    from edge.gallery.changes import Act
    from firmware_host.audit.gallery import AuditedGallery

    try:
        with AuditedGallery(home, verify=False) as gallery:
            gallery.note(Act.PAIRED, link)
    except GalleryError as error:
        output.note(f"the pairing is not in the log: {error}")
