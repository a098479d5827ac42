"""The one spelling under which a name is stored, and how users' text is shown."""

import unicodedata

from edge import limits
from edge.errors import PersonNameError

# Invisible, but part of ordinary spelling in Persian and the Indic scripts.
JOINERS = "\u200c\u200d"


def clean_name(name: str) -> str:
    """`name` in composed Unicode with single spaces, or `PersonNameError` if it cannot be used."""
    if not isinstance(name, str):
        raise PersonNameError(f"a name must be text, not {type(name).__name__}")
    spaced = "".join(" " if unicodedata.category(c) == "Zs" else c for c in name)
    for character in spaced:
        if not character.isprintable() and character not in JOINERS:
            raise PersonNameError(
                f"the name {name[:80]!r} holds U+{ord(character):04X}, which cannot be displayed"
            )
    cleaned = unicodedata.normalize("NFC", " ".join(spaced.split()))
    if not cleaned.strip(JOINERS + " "):
        raise PersonNameError("a name cannot be empty")
    if (size := len(cleaned.encode())) > limits.MAX_NAME_BYTES:
        raise PersonNameError(
            f"the name {cleaned[:80]!r} takes {size} bytes in UTF-8; "
            f"the limit is {limits.MAX_NAME_BYTES}"
        )
    return cleaned


def printable(text: str) -> str:
    """Escape control characters, so that a file name cannot add lines or steer the terminal."""
    return "".join(
        c if c.isprintable() or c in JOINERS else c.encode("unicode_escape").decode() for c in text
    )
