"""Giving freed memory back to the system."""

import ctypes

_LIBC = ctypes.CDLL(None)
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGE_BYTES = 7 << 20  # A 1080p frame is smaller, so its memory is still reused.


def release_freed_memory() -> None:
    """glibc otherwise keeps what a start or a large photo once needed, for as long as we run."""
    if hasattr(_LIBC, "malloc_trim"):  # musl has none, and needs none
        _LIBC.malloc_trim(0)


def fix_large_block_size() -> None:
    """glibc otherwise raises it to the largest block ever freed, such as a password's 16 MiB.

    It then keeps that much for each thread, out of the reach of malloc_trim.
    """
    if hasattr(_LIBC, "mallopt"):
        _LIBC.mallopt(_M_MMAP_THRESHOLD, _LARGE_BYTES)
        _LIBC.mallopt(_M_TRIM_THRESHOLD, _LARGE_BYTES)
