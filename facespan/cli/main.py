"""Face recognition for a Raspberry Pi, by subspaces and canonical angles."""

import argparse
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from edge.errors import FacespanError, UsageError
from facespan.cli.output import REFUSED, WRONG_USAGE, Output

# Modules of this package, in the order that --help shows them.
COMMANDS: tuple[str, ...] = ()


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="facespan", description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "--home",
        type=Path,
        metavar="DIR",
        help="where the gallery is kept (default: $FACESPAN_HOME, else the installed service's "
        "home, else ~/.local/share/facespan)",
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = importlib.import_module(f"facespan.cli.{name}")
        about = module.__doc__ or ""
        command = commands.add_parser(
            name, help=about.partition("\n")[0], description=about, allow_abbrev=False
        )
        module.add_arguments(command)
        command.add_argument("--json", action="store_true", help="print results as JSON Lines")
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    output = Output(as_json=False)
    try:
        args = build_parser().parse_args(argv)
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
