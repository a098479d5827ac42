"""Save the whole box in one encrypted file: people, rights, the log and link keys.

The passphrase is asked for at the terminal, or read from standard input.
"""

import argparse
from pathlib import Path

from edge.errors import BackupError
from edge.gallery.database import DATABASE_FILE
from facespan.cli.common.output import DONE, Output
from facespan.cli.common.prompts import read_secret
from firmware_host.audit.gallery import AuditedGallery
from firmware_host.backup.make import back_up
from firmware_host.home import default_home


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="it must not exist yet")


def run(args: argparse.Namespace, output: Output) -> int:
    home = args.home or default_home()
    if not (home / DATABASE_FILE).exists():  # An empty backup would pass for a real one.
        raise BackupError(f"{home} holds no gallery to back up")
    with AuditedGallery(home, verify=False) as gallery:
        people = len(back_up(gallery, args.file, read_secret("passphrase", twice=True)).entries)
    output.result(
        {"file": str(args.file), "people": people},
        f"Saved {args.file}, with {people} enrolled. Without the passphrase nobody can open it.",
    )
    return DONE
