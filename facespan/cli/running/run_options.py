"""The options of `run`. Each one overrides a setting of the configuration file."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edge import limits
from edge.door.settings import DoorSettings
from edge.errors import UsageError
from facespan.cli.common import options
from facespan.cli.running import door_options, robot_options
from firmware_host.links.opening import LinkSettings
from firmware_host.service.parts import MODES

if TYPE_CHECKING:
    from firmware_host.service.schema import Table
    from firmware_host.service.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config", type=Path, metavar="FILE", help="a TOML file, which the other options override"
    )
    parser.add_argument(
        "--source",
        action="append",
        default=[],
        dest="sources",
        metavar="SOURCE",
        help=f"{options.SOURCE_HELP}; repeat it for more cameras",
    )
    parser.add_argument("--serial", metavar="PORT", help="send results to this serial port")
    parser.add_argument(
        "--baud",
        type=options.between(limits.MIN_BAUD, limits.MAX_BAUD),
        help=f"the port's speed (default: {LinkSettings.baud})",
    )
    parser.add_argument(
        "--mode", choices=list(MODES), help="watch, the default, reports and never grants"
    )
    parser.add_argument(
        "--zone",
        type=float,
        nargs=4,
        metavar=("LEFT", "TOP", "RIGHT", "BOTTOM"),
        help="where a face's centre must be, as shares of the picture "
        f"(a door's default: {' '.join(map(str, DoorSettings.zone))})",
    )
    parser.add_argument(
        "--mirrored", action="store_true", default=None, help="the camera gives a mirror image"
    )
    options.add_fps(parser)
    parser.set_defaults(fps=None)
    options.add_stranger_rate(parser)
    options.add_pack(parser)
    door_options.add_arguments(parser)
    robot_options.add_arguments(parser)


def settings(args: argparse.Namespace) -> Settings:
    """Reads the file anew at each call."""
    from firmware_host.service.config import read_settings

    if args.config is None and not args.sources:
        raise UsageError("give --source or --config (see `facespan run --help`)")
    chosen = read_settings(args.config, partial(_overridden, args))
    if chosen.mode != "door" and door_options.any_chosen(args):
        raise UsageError("the options for a door need --mode door")
    robot_options.check_mode(args, chosen.mode)
    return chosen


def _overridden(args: argparse.Namespace, written: Table) -> Table:
    given = {
        "mode": args.mode,
        "pack": args.pack and args.pack.absolute(),
        "stranger_rate": args.stranger_rate,
        "serial": {"port": args.serial, "baud": args.baud},
        **door_options.overrides(args),
        **robot_options.overrides(args),
    }
    document = _merged(written, given)
    cameras = written.get("cameras", {})
    if isinstance(cameras, dict) and all(isinstance(each, dict) for each in cameras.values()):
        document["cameras"] = _cameras(args, cameras)
    return document


def _cameras(args: argparse.Namespace, written: Table) -> Table:
    """The Nth --source stands in for the Nth camera, and keeps its name and mounting."""
    from firmware_host.sources.cameras import is_camera

    cameras = dict(written)
    if args.sources:
        spare = (str(n) for n in range(1, len(written) + len(args.sources) + 1))
        names = [*written, *(name for name in spare if name not in written)]
        # A login must never reach another host.
        of_old_source = "username", "password", "size", "fps"
        cameras = {
            name: {k: v for k, v in written.get(name, {}).items() if k not in of_old_source}
            | {"source": source}
            for name, source in zip(names, args.sources, strict=False)
        }
    zone = args.zone
    if zone and args.mirrored:  # The option's zone is in the mirror image, and a file's is not.
        zone = [1 - zone[2], zone[1], 1 - zone[0], zone[3]]
    for name, camera in cameras.items():
        fps = args.fps if args.fps and not is_camera(str(camera.get("source"))) else None
        given = {"zone": zone, "mirrored": args.mirrored, "fps": fps}
        cameras[name] = _merged(camera, given | robot_options.camera_overrides(args))
    return cameras


def _merged(written: Table, given: Table) -> dict[str, Any]:
    """None stands for an option that was not given."""
    merged = dict(written)
    for key, value in given.items():
        if not isinstance(value, Mapping):
            merged |= {} if value is None else {key: value}
        elif isinstance(table := written.get(key, {}), Mapping) and (both := _merged(table, value)):
            merged[key] = both
    return merged
