"""What keeps the page from costing the door time or memory. Both settings are the process's."""

import ctypes
import sys

_SWITCH_S = 0.0005
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGE_BYTES = 7 << 20  # A 1080p frame is smaller, so its memory is still reused.


def restrain() -> None:
    # After each of a frame's many kernels, the door waits this long for a busy thread's GIL.
    sys.setswitchinterval(_SWITCH_S)
    # glibc raises both to fit the largest block ever freed, such as a password's 16 MiB, and
    # then keeps that much for each thread, out of the reach of malloc_trim.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, _LARGE_BYTES)
        mallopt(_M_TRIM_THRESHOLD, _LARGE_BYTES)
