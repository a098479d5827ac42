"""What the manual tells its readers to type."""

import re
import shlex
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)


def blocks(page, language):
    found = _BLOCK.findall(page.read_text())
    return [textwrap.dedent(text) for kind, text in found if kind == language]


def _lines(page, language):
    return "".join(blocks(page, language)).replace("\\\n", " ").splitlines()


def _without_prompt(line):
    return line.removeprefix("$ ").removeprefix("sudo ")


def examples(page):
    """The words after `facespan` in each command that is shown as it would be typed."""
    commands = (shlex.split(_without_prompt(line), comments=True) for line in _lines(page, "sh"))
    return [words[1:] for words in commands if words[:1] == ["facespan"]]


def mentions(page):
    """Every line and quotation that may be a command, with synopses and fragments."""
    quoted = re.findall(r"`([^`]+)`", _BLOCK.sub("", page.read_text()))
    lines = *_lines(page, "sh"), *_lines(page, "text"), *quoted
    return [_without_prompt(" ".join(line.split())) for line in lines]
