"""The options that choose a door's links. The command itself adds --serial and --baud."""

import argparse

from edge.errors import UsageError
from firmware_host.links.opening import GPIO_PARTS, LinkSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("more links, for a door")
    group.add_argument("--osdp", metavar="PORT", help="be an OSDP reader on this RS-485 port")
    group.add_argument(
        "--osdp-baud",
        type=int,
        default=LinkSettings.osdp_baud,
        metavar="BAUD",
        help="the bus's speed (default: %(default)s)",
    )
    group.add_argument(
        "--osdp-address",
        type=int,
        default=LinkSettings.osdp_address,
        metavar="N",
        help="the reader's address (default: %(default)s)",
    )
    group.add_argument(
        "--osdp-plain-text",
        action="store_true",
        help="do without the secure channel; anyone on the wire can then copy a card",
    )
    group.add_argument(
        "--gpio",
        action="append",
        type=part_and_pin,
        default=[],
        metavar="PART=PIN",
        help=f"a part on a BCM pin, repeated for each of: {', '.join(GPIO_PARTS)}",
    )
    group.add_argument(
        "--unlock-seconds",
        type=float,
        default=LinkSettings.unlock_s,
        metavar="S",
        help="how long the GPIO relay stays on (default: %(default)g)",
    )


def part_and_pin(text: str) -> tuple[str, int]:
    part, _, pin = text.partition("=")
    if not pin.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not like relay=17")
    return part, int(pin)


def any_chosen(args: argparse.Namespace) -> bool:
    """Whether a link was asked for that only a door can use."""
    return args.osdp is not None or bool(args.gpio)


def settings(args: argparse.Namespace) -> LinkSettings:
    if len(dict(args.gpio)) < len(args.gpio):
        raise UsageError("--gpio names one part twice")
    return LinkSettings(
        serial=args.serial,
        baud=args.baud,
        osdp=args.osdp,
        osdp_baud=args.osdp_baud,
        osdp_address=args.osdp_address,
        osdp_plain_text=args.osdp_plain_text,
        gpio=dict(args.gpio),
        unlock_s=args.unlock_seconds,
    )
