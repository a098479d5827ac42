"""Keeps compiled kernels on disk, and survives edits, power cuts and read-only installs.

Numba's own cache misses an edit to a callee in another file, and fails on a damaged file. Here
the folder is named after all the kernel sources, and each entry is one file with a checksum.
"""

import contextlib
import functools
import hashlib
import logging
import os
import pickle
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching, compiler, config, serialize

FOLDERS_KEPT = 8  # Several installs, or an upgrade and its rollback, may share one cache.
_PACKAGE = Path(__file__).parent
_PREFIX = "facespan-kernels-"
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


_FOLDER_NAME = _PREFIX + digest(
    [path.read_bytes() for path in sorted(_PACKAGE.rglob("*.py"))],
    bool(config.BOUNDSCHECK),
    sys.version,
    numba.__version__,
    np.__version__,
)


def _roots() -> list[Path]:
    roots = [Path(config.CACHE_DIR)] if config.CACHE_DIR else []
    with contextlib.suppress(RuntimeError):  # A service's user may have no home.
        roots.append(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "facespan")
    return [*roots, _PACKAGE / "__pycache__"]


def _remove_stale_folders(root: Path) -> None:
    """Remove the least recently used. A process that still wants one merely compiles again."""
    with contextlib.suppress(OSError):
        folders = sorted(root.glob(_PREFIX + "*"), key=lambda path: path.stat().st_mtime)
        for stale in folders[:-FOLDERS_KEPT]:
            shutil.rmtree(stale, ignore_errors=True)


@functools.cache
def _warn_of_no_cache() -> None:
    logging.getLogger(__name__).warning(
        "cannot save compiled kernels, so every start compiles them again; "
        "set NUMBA_CACHE_DIR to a writable folder"
    )


@functools.cache
def _announce_compiling() -> None:
    logging.getLogger(__name__).info(
        "compiling the kernels for this processor; later runs start without this wait"
    )


@functools.cache
def folder() -> Path | None:
    """The first cache folder that can be written, or None."""
    for root in _roots():
        path = root / _FOLDER_NAME
        with contextlib.suppress(OSError):
            path.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path).close()
            os.utime(path)
            _remove_stale_folders(root)
            return path
    _warn_of_no_cache()
    return None


class KernelCache(caching.NullCache):
    """One kernel's compiled forms, behind the interface that Numba's dispatcher calls."""

    def __init__(self, name: str) -> None:
        self._name = name

    def _path(self, argument_types: Any, codegen: Any) -> Path | None:
        if (parent := folder()) is None:
            return None
        return parent / f"{self._name}-{digest(str(argument_types), codegen.magic_tuple())}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if (payload := self._read(sig, target_context.codegen())) is None:
            _announce_compiling()
            return None
        # Numba would refresh the whole context here, which imports and runs its compiler. That
        # takes time and memory, and only code that calls Numba's allocator needs any of it.
        if b"NRT_" in payload:
            target_context.refresh()
        return compiler.CompileResult._rebuild(target_context, *pickle.loads(payload))

    def _read(self, argument_types: Any, codegen: Any) -> bytes | None:
        if (path := self._path(argument_types, codegen)) is None:
            return None
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        return payload if hashlib.sha256(payload).digest() == checksum else None

    def save_overload(self, sig: Any, cres: Any) -> None:
        # Dynamic globals are addresses in this process, which mean nothing to the next.
        if cres.library.has_dynamic_globals or (path := self._path(sig, cres.codegen)) is None:
            return
        payload = serialize.dumps(cres._reduce())
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # No rename or lock is needed: a half-written file fails its checksum.
            path.write_bytes(hashlib.sha256(payload).digest() + payload)
        except OSError:
            _warn_of_no_cache()
