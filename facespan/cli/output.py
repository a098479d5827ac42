"""What a command prints: results on standard output, messages on standard error."""

import json
import sys
from collections.abc import Iterable, Mapping
from typing import TypeVar

from edge.gallery.names import JOINERS

DONE = 0
REFUSED = 1
WRONG_USAGE = 2

Item = TypeVar("Item")


class Output:
    """Prints a line at a time, for people or as JSON Lines."""

    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json

    def result(self, record: Mapping[str, object], text: str) -> None:
        """One result: `record` under `--json`, otherwise `text`."""
        print(json.dumps(record, allow_nan=False) if self.as_json else printable(text), flush=True)

    def text(self, text: str) -> None:
        """A heading or hint among the plain results, left out under `--json`."""
        if not self.as_json:
            print(printable(text), flush=True)

    def note(self, text: str) -> None:
        """A message for whoever is watching."""
        print(printable(text), file=sys.stderr, flush=True)

    def error(self, error: object) -> None:
        """Why something was refused."""
        self.note(f"facespan: {error}")

    def progress(self, items: Iterable[Item], unit: str) -> Iterable[Item]:
        """`items`, with a progress bar if this is a terminal and they take a while."""
        from tqdm import tqdm

        return tqdm(items, unit=unit, disable=None, leave=False, delay=1.0)


def printable(text: str) -> str:
    """Escape control characters, so that a file name cannot add lines or steer the terminal."""
    return "".join(
        c if c.isprintable() or c in JOINERS else c.encode("unicode_escape").decode() for c in text
    )
