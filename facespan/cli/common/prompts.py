"""Reading a secret, which must never stand on a command line."""

import getpass
import sys

from edge import limits
from edge.errors import UsageError


def read_secret(what: str, *, twice: bool = False) -> str:
    """From the terminal without echo, or else the first line of standard input."""
    try:
        if sys.stdin and sys.stdin.isatty():
            secret = getpass.getpass(f"The {what}: ")
            if twice and getpass.getpass("Once more: ") != secret:
                raise UsageError(f"the {what} was not the same both times")
        else:
            line = sys.stdin.buffer.readline(limits.MAX_SECRET_BYTES + 3) if sys.stdin else b""
            secret = line.decode("utf-8-sig").rstrip("\r\n")
        size = len(secret.encode())
    except EOFError:
        size = 0
    except UnicodeError:
        raise UsageError(f"the {what} is not UTF-8 text") from None
    if not size:
        raise UsageError(f"no {what} was given; type it at a terminal, or pipe it in")
    if size > limits.MAX_SECRET_BYTES:
        raise UsageError(f"the {what} is over {limits.MAX_SECRET_BYTES} bytes")
    return secret
