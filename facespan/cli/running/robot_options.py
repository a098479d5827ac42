"""The options of `run` for a robot and for saving a run."""

import argparse
from pathlib import Path
from typing import Any

from edge import limits
from edge.errors import UsageError
from facespan.cli.common import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("for a robot")
    group.add_argument(
        "--field-of-view",
        type=options.between(
            float(limits.MIN_FIELD_OF_VIEW_DEG), float(limits.MAX_FIELD_OF_VIEW_DEG)
        ),
        metavar="DEGREES",
        help="across the picture (default: 62.2, the Pi Camera Module 2's)",
    )
    group.add_argument(
        "--report-rate",
        type=options.between(0, limits.MAX_REPORT_HZ),
        metavar="HZ",
        help="the most positions a second for each face (default: 20)",
    )
    group.add_argument(
        "--cpu-percent",
        type=options.between(limits.MIN_CPU_PERCENT, limits.MAX_CPU_PERCENT),
        metavar="N",
        help="skip frames to stay within this share of one core",
    )
    group = parser.add_argument_group("for a robot or watch mode")
    group.add_argument(
        "--rig", action="store_true", help="the cameras see the same people: pool their views"
    )
    group.add_argument(
        "--record", type=Path, metavar="FILE", help="save the run for `facespan replay`"
    )
    add_show(group)


def add_show(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--show",
        type=Path,
        metavar="FILE",
        help="write a video (.mp4, .mkv or .avi) with boxes, points, names and scores drawn in",
    )


def overrides(args: argparse.Namespace) -> dict[str, Any]:
    return {"robot": {"report_hz": args.report_rate, "cpu_percent": args.cpu_percent}}


def camera_overrides(args: argparse.Namespace) -> dict[str, Any]:
    return {"field_of_view_deg": args.field_of_view, "rig": "all" if args.rig else None}


def check_mode(args: argparse.Namespace, mode: str) -> None:
    if mode != "robot" and (args.report_rate, args.cpu_percent) != (None, None):
        raise UsageError("--report-rate and --cpu-percent need --mode robot")
    if mode == "door" and (args.record or args.show):
        raise UsageError("--record and --show work in watch and robot mode, not at a door")
