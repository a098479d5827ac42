"""What a command prints: results on standard output, messages on standard error."""

import json
import sys
import time
from collections.abc import Iterable, Mapping
from typing import TextIO, TypeVar

from edge.errors import SourceError
from edge.gallery.names import printable

DONE = 0
REFUSED = 1
WRONG_USAGE = 2

Item = TypeVar("Item")


class Output:
    """Prints a line at a time, for people or as JSON Lines."""

    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self._has_bar = False

    def result(self, record: Mapping[str, object], text: str) -> None:
        """One result: `record` under `--json`, otherwise `text`."""
        line = json.dumps(record, allow_nan=False) if self.as_json else printable(text)
        self._print(line, sys.stdout)

    def refusal(self, record: Mapping[str, object], error: object) -> None:
        """One refused input: its cause as a message, and under `--json` its record too."""
        self.error(error)
        if self.as_json:
            self.result(record, "")

    def unreadable(self, source: str, blanks: Mapping[str, object], error: Exception) -> None:
        """A refused source. `blanks` keeps its record the same shape as the others."""
        cause = str(error) if isinstance(error, SourceError) else f"{source}: {error}"
        self.refusal({"source": source, **blanks, "reason": "unreadable", "message": cause}, cause)

    def timed(self, record: dict[str, object], text: str) -> None:
        """A result that says when it happened."""
        now = time.localtime()
        stamped = {**record, "time": time.strftime("%Y-%m-%dT%H:%M:%S%z", now)}
        self.result(stamped, f"{time.strftime('%H:%M:%S', now)} {text}")

    def text(self, text: str) -> None:
        """A heading or hint among the plain results, left out under `--json`."""
        if not self.as_json:
            self._print(printable(text), sys.stdout)

    def note(self, text: str) -> None:
        """A message for whoever is watching."""
        self._print(printable(text), sys.stderr)

    def error(self, error: object) -> None:
        """Why something was refused."""
        self.note(f"facespan: {error}")

    def progress(self, items: Iterable[Item], unit: str) -> Iterable[Item]:
        """`items`, with a progress bar if this is a terminal and they take a while."""
        from tqdm import tqdm

        self._has_bar = sys.stderr.isatty()
        return tqdm(items, unit=unit, disable=not self._has_bar, leave=False, delay=1.0)

    def _print(self, line: str, stream: TextIO) -> None:
        if self._has_bar:
            sys.stderr.write("\r\x1b[K")  # wipes a progress bar, which redraws itself below
            sys.stderr.flush()
        print(line, file=stream, flush=True)
