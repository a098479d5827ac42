"""Reading the configuration file. Every complaint names its line."""

import re
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from edge import limits
from edge.errors import SourceError, UsageError
from firmware_host.service.schema import Keys, SettingError, Table, build
from firmware_host.service.settings import Settings
from firmware_host.sources.cameras import is_camera
from firmware_host.sources.credentials import hide_credentials
from firmware_host.sources.files import open_file

_SYNTAX_HINTS = {
    "Invalid value": 'text goes in straight "quotes", and true and false are in lower case',
    "Cannot overwrite": "this setting is given twice",
    "Cannot declare": "merge the two tables",
    "Expected '='": "write `key = value`, and begin a comment with #",
    "Invalid statement": "write `key = value`, and begin a comment with #",
    "Expected newline": 'text goes in "quotes", a decimal has a point, and a comment begins with #',
    "Unescaped": "text with a backslash goes in 'single quotes'",
    "Illegal character": "a closing quote may be missing",
}


def read_settings(path: Path | None, override: Callable[[Table], Table] = dict) -> Settings:
    """`override` is given the file's tables, and returns them with the command line's options."""
    text = "" if path is None else _read_text(path)
    folder = Path() if path is None else path.absolute().parent
    try:
        written = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(_syntax_error(path, str(error), text)) from None
    anchored = _with_sources_from(folder, written)
    document = override(anchored)
    try:
        return build(Settings, document, folder)
    except SettingError as error:
        keys, message = error.keys, hide_credentials(str(error))
        used, in_file = _at(document, keys), _at(anchored, keys)
        if path is None or not (used is in_file or isinstance(in_file, Mapping)):  # from an option
            raise UsageError(message) from None
        place = f"{path}:{_line_of(keys, text)}" if keys else path
        raise UsageError(f"{place}: {message}") from None


def _read_text(path: Path) -> str:
    try:
        with open_file(path) as stream:
            data = stream.read(limits.MAX_CONFIG_BYTES + 1)
    except SourceError as error:
        raise UsageError(str(error)) from None
    if len(data) > limits.MAX_CONFIG_BYTES:
        raise UsageError(f"{path}: a configuration is at most {limits.MAX_CONFIG_BYTES >> 10} KB")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}:{line}: this is not UTF-8; save the file as UTF-8") from None


def _syntax_error(path: Path | None, complaint: str, text: str) -> str:
    """The line itself is never quoted, since it may hold a password."""
    problem, _, place = complaint.rpartition(" (at ") if " (at " in complaint else (complaint,) * 3
    hints = [hint for start, hint in _SYNTAX_HINTS.items() if problem.startswith(start)]
    line = text.rstrip().count("\n") + 1
    if match := re.match(r"line (\d+), column (\d+)", place):
        line, column = int(match[1]), int(match[2])
        found = text.replace("\r\n", "\n").split("\n")[line - 1][column - 1 : column]
        if found == "\r":
            hints = ["save the file with Unix or Windows line ends"]
        elif not found.isprintable():
            hints = [f"delete the invisible character U+{ord(found):04X} in column {column}"]
    return "; ".join([f"{path}:{line}: not TOML ({hide_credentials(problem)})", *hints])


def _with_sources_from(folder: Path, document: dict[str, Any]) -> Table:
    """A source that is a file lies relative to the configuration, like every other path."""
    cameras = document.get("cameras")
    for camera in cameras.values() if isinstance(cameras, Mapping) else ():
        with suppress(SourceError, ValueError):  # which the camera's own check then reports
            source = _at(camera, ("source",))
            if source and isinstance(source, str) and not is_camera(source):
                camera["source"] = str(folder / source)
    return document


def _at(value: Any, keys: Keys) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def _line_of(keys: Keys, text: str) -> int:
    """tomllib keeps no places, so this asks it about ever longer beginnings of the text."""
    lines, start = text.split("\n"), 0
    for number, line in enumerate(lines):
        if start == number and not line.partition("#")[0].strip():
            start += 1
            continue
        with suppress(tomllib.TOMLDecodeError):  # a value may go on for several lines
            if _at(tomllib.loads("\n".join(lines[: number + 1]) + "\n"), keys) is not None:
                break
            start = number + 1
    return start + 1
