"""Face recognition for a Raspberry Pi, by subspaces and canonical angles."""

import argparse
import importlib
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from edge.errors import FacespanError, UsageError, cause_of
from facespan.cli.common.output import REFUSED, WRONG_USAGE, Output
from firmware_host.sources.credentials import hide_command_line, hide_credentials

# Modules of this package, in the order that --help shows them.
COMMANDS = (
    "demo",
    "enroll",
    "identify",
    "detect",
    "people",
    "rights",
    "clock",
    "log",
    "backup",
    "restore",
    "run",
    "replay",
    "admin",
    "doctor",
    "pair",
    "pack",
    "train",
    "evaluate",
    "bench",
)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(allow_abbrev=False, formatter_class=formatter, **settings)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{hide_credentials(message)} (see `{self.prog} --help`)")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> NoReturn:
        from importlib.metadata import version  # too slow to load for every command

        print("facespan", version("facespan"))
        parser.exit()


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    """In two steps, because only a parser without subcommands lets options stand anywhere."""
    modules = {name: importlib.import_module(f"facespan.cli.{name}") for name in COMMANDS}
    parser = _Parser(prog="facespan", description=__doc__)
    _add_home(parser)
    parser.add_argument("--version", action=_Version, nargs=0, help="show the release, and exit")
    commands = parser.add_subparsers(
        title="commands", dest="command", metavar="COMMAND", required=True
    )
    for name, module in modules.items():
        commands.add_parser(name, help=(module.__doc__ or "").partition("\n")[0], add_help=False)
    args, rest = parser.parse_known_args(argv)

    module = modules[args.command]
    parser = _Parser(prog=f"facespan {args.command}", description=module.__doc__)
    module.add_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print results as JSON Lines")
    _add_home(parser)
    parser.set_defaults(run=module.run)
    return parser.parse_intermixed_args(rest, args)


def _add_home(parser: argparse.ArgumentParser) -> None:
    def folder(text: str) -> Path:
        if not text:  # an unset shell variable, which Path would turn into the current folder
            raise argparse.ArgumentTypeError("the folder's name is empty")
        return Path(text)

    parser.add_argument(
        "--home",
        type=folder,
        metavar="DIR",
        help="where the gallery is kept (default: $FACESPAN_HOME, else the installed service's "
        "home, else ~/.local/share/facespan)",
    )


def main(argv: Sequence[str] | None = None) -> int:
    hide_command_line()
    logging.basicConfig(format="facespan: %(message)s")
    logging.getLogger("kernels").setLevel(logging.INFO)  # which says when it must compile
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a name that the locale lacks
    output = Output(as_json=False)
    try:
        args = parse(argv)
        output.as_json = args.json
        return int(args.run(args, output))
    except FacespanError as error:
        output.error(error)
        return WRONG_USAGE if isinstance(error, UsageError) else REFUSED
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # The reader left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (OSError, MemoryError) as error:  # the machine's doing, such as a full disk
        file = getattr(error, "filename", None)
        output.error(f"{file}: {cause_of(error)}" if file else cause_of(error))
        return REFUSED
