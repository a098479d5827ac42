"""What a check says."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "warning", "fault"]
    message: str
    fix: str | None = None


def ok(check: str, message: str) -> Finding:
    return Finding(check, "ok", message)


def warning(check: str, message: str, fix: str) -> Finding:
    """facespan works, but less well than it could, or this could not be checked."""
    return Finding(check, "warning", message, fix)


def fault(check: str, message: str, fix: str) -> Finding:
    return Finding(check, "fault", message, fix)
