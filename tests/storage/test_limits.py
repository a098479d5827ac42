"""docs/limits.md says what edge/limits.py does, and going past a limit is cheap."""

import ast
import re
from pathlib import Path

from edge import limits
from tests.storage.apart import rig

PAGE = Path(__file__).parents[2] / "docs/limits.md"


def spelt(name, value):
    if isinstance(value, tuple):
        return f"{value[0]}, then one in {value[1]:g} s"
    if name.endswith("_BYTES"):
        shift = max(shift for shift in (0, 10, 20, 30) if value % (1 << shift) == 0)
        return f"{value >> shift:,} {('bytes', 'KiB', 'MiB', 'GiB')[shift // 10]}"
    digits = f"{value:,}" if isinstance(value, int) else f"{value:,g}"
    return f"{digits} s" if name.endswith("_S") else digits


def test_the_page_gives_each_limit_once_with_its_value():
    statements = ast.parse(Path(limits.__file__).read_text()).body
    names = [each.targets[0].id for each in statements if isinstance(each, ast.Assign)]
    assert len(names) == len(set(names)), "a second limit of one name would replace the first"
    stated = re.findall(r"\| ([^|]+) \| `([A-Z_]+)` \|$", PAGE.read_text(), re.MULTILINE)
    actual = [(spelt(name, getattr(limits, name)), name) for name in names]
    assert set(stated) ^ set(actual) == set() and len(stated) == len(actual)


def test_past_a_limit_the_refusal_is_quick_and_small():
    assert set(rig("oversized").values()) == {"done"}
