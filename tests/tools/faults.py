"""Failures on demand."""

import errno
import os
from contextlib import contextmanager
from unittest import mock


@contextmanager
def disk_full_after(renames):
    """Let that many files be put in place, and fail the next."""
    replace, allowed = os.replace, iter(range(renames))

    def replace_or_fail(source, target):
        if next(allowed, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        replace(source, target)

    with mock.patch("os.replace", replace_or_fail):
        yield
