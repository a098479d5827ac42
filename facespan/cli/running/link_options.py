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
        metavar="BAUD",
        help=f"the bus's speed (default: {LinkSettings.osdp_baud})",
    )
    group.add_argument(
        "--osdp-address",
        type=int,
        metavar="N",
        help=f"the reader's address (default: {LinkSettings.osdp_address})",
    )
    group.add_argument(
        "--osdp-plain-text",
        action="store_true",
        default=None,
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
        metavar="S",
        help=f"how long the GPIO relay stays on (default: {LinkSettings.unlock_s:g})",
    )


def part_and_pin(text: str) -> tuple[str, int]:
    part, _, pin = text.partition("=")
    if not pin.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not like relay=17")
    if part not in GPIO_PARTS:
        choices = ", ".join(GPIO_PARTS)
        raise argparse.ArgumentTypeError(f"{part!r} is not a GPIO part: choose from {choices}")
    return part, int(pin)


def any_chosen(args: argparse.Namespace) -> bool:
    """Whether a link was asked for that only a door can use."""
    return args.osdp is not None or bool(args.gpio)


def overrides(args: argparse.Namespace) -> dict[str, object]:
    if len(dict(args.gpio)) < len(args.gpio):
        raise UsageError("--gpio names one part twice")
    osdp = {
        "port": args.osdp,
        "baud": args.osdp_baud,
        "address": args.osdp_address,
        "plain_text": args.osdp_plain_text,
    }
    return {"osdp": osdp, "gpio": {**dict(args.gpio), "unlock_s": args.unlock_seconds}}
