"""Keeping camera passwords out of everything that is printed."""

import re

# Up to the last "@", since passwords hold "@", "/" and spaces too.
_LOGIN = re.compile(r"(?<=://).*@", re.DOTALL)
# Some cameras take their login in the path or query instead.
_SECRET = re.compile(r"(?i)((?:pass|pwd|pw|user|login|token|key|auth|secret)\w*=)[^&]*")


def hide_credentials(text: str) -> str:
    """`text` with the login of any URL in it replaced by stars."""
    before, separator, url = _LOGIN.sub("***@", text).partition("://")
    return before + separator + _SECRET.sub(r"\1***", url)
