"""Keeping camera passwords out of everything that is printed."""

import os
import re
import sys
from pathlib import Path

# Up to the last "@", since passwords hold "@", "/" and spaces too.
_LOGIN = re.compile(r"(?<=://).*@", re.DOTALL)
# Some cameras take their login in the path or query instead.
_SECRET = re.compile(r"(?i)((?:pass|pwd|pw|user|login|token|key|auth|secret)\w*=)[^&]*")
# Others take none, and put a long random word in the path.
_TOKEN = re.compile(r"(?<=/)(?=[A-Za-z-]*[0-9]|[a-z]*[A-Z])[A-Za-z0-9-]{16,}(?![^/?:\s])")


def hide_credentials(text: str) -> str:
    """`text` with the login of any URL in it replaced by stars."""
    before, separator, url = _LOGIN.sub("***@", text).partition("://")
    return before + separator + _TOKEN.sub("***", _SECRET.sub(r"\1***", url))


def holds_login(text: str) -> bool:
    """Whether it looks like an address with a login, even if its rtsp:// is missing or mistyped."""
    return bool(re.search(r"^[^/]*:.*@|:[^/]*@", text) or _SECRET.search(text))


def hide_command_line() -> None:
    """Put stars for logins in what `ps` shows other users of this process. `sys.argv` is a copy."""
    if all(hide_credentials(word) == word for word in sys.orig_argv):
        return
    import ctypes

    # arg_start and arg_end, fields 48 and 49 in proc(5). The second, the name, may hold spaces.
    start, end = map(int, Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[45:47])
    shown = b"\0".join(os.fsencode(hide_credentials(word)) for word in sys.orig_argv)
    if start < end:  # an emulator may not say
        ctypes.memmove(start, shown[: end - start - 1].ljust(end - start, b"\0"), end - start)
