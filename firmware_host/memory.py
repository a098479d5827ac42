"""Giving freed memory back to the system."""

import ctypes

_LIBC = ctypes.CDLL(None)


def release_freed_memory() -> None:
    """glibc otherwise keeps what a start or a large photo once needed, for as long as we run."""
    if hasattr(_LIBC, "malloc_trim"):  # musl has none, and needs none
        _LIBC.malloc_trim(0)
