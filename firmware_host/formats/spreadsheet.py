"""CSV as spreadsheets save it, and as they can safely open it."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from edge import limits
from edge.errors import RightsError, UsageError, cause_of

_TITLE_ROWS = 20
# A spreadsheet that splits at semicolons starts a cell after each of them too.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[-=+@])")


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_table(path: Path, encoding: str, is_heading: Callable[[str], bool]) -> list[Row]:
    """The rows that are not empty, from the first with a cell that `is_heading`; or none."""
    text = _text_of(path, encoding)
    tables = {}
    for delimiter in ",;\t|":
        with suppress(RightsError):
            for at, row in enumerate(islice(_rows(text, delimiter), _TITLE_ROWS)):
                if len(row.cells) > 1 and any(map(is_heading, row.cells)):
                    tables[sum(map(is_heading, row.cells)), -at] = delimiter, at
    if not tables:
        return []
    delimiter, at = tables[max(tables)]
    return list(islice(_rows(text, delimiter), at, None))


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running text as a formula."""
    return _FORMULA.sub("'", cell)


def _text_of(path: Path, encoding: str) -> str:
    try:
        with path.open("rb") as stream:
            data = stream.read(limits.MAX_IMPORT_BYTES + 1)
        if len(data) > limits.MAX_IMPORT_BYTES:
            raise RightsError(f"{path} is over {limits.MAX_IMPORT_BYTES} bytes")
        return data.decode(encoding)
    except OSError as error:
        raise RightsError(f"cannot read {path}: {cause_of(error)}") from error
    except LookupError as error:
        raise UsageError(f"{encoding!r} is not a text encoding") from error
    except UnicodeError as error:
        raise RightsError(
            f"{path} is not {encoding.removesuffix('-sig')} text; save it as CSV UTF-8, "
            "or give --encoding, such as cp1252 or utf-16"
        ) from error


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    stream = io.StringIO(text, newline="")
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise RightsError(f"line {line}: {error}; check its quotation marks") from error
