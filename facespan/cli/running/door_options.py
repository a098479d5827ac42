"""The options of `run` that keep a door."""

import argparse

from edge.door.settings import DoorSettings, Proof
from facespan.cli.running import link_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("door mode")
    group.add_argument(
        "--proof",
        type=Proof,
        choices=list(Proof),
        help="what a face must add: head turns (challenge, the default), a card or PIN (card), "
        "or nothing (passive, which a video can fool)",
    )
    group.add_argument(
        "--least-width",
        type=float,
        metavar="SHARE",
        help="of a face, as a share of the picture's shorter side "
        f"(default: {DoorSettings.least_width})",
    )
    link_options.add_arguments(parser)


def any_chosen(args: argparse.Namespace) -> bool:
    """Whether an option was given that only a door can use."""
    return args.proof is not None or args.least_width is not None or link_options.any_chosen(args)


def overrides(args: argparse.Namespace) -> dict[str, object]:
    door = {"proof": args.proof, "least_width": args.least_width}
    return {"door": door, **link_options.overrides(args)}
