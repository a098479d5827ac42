"""A pack: a folder of .npy files and a manifest that vouches for them (see docs/storage.md)."""

from __future__ import annotations

import hashlib
import io
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge import limits
from edge.errors import PackError, cause_of
from edge.files import write_atomically

FORMAT = 1
DEFAULT_FOLDER = Path(__file__).parent / "default"
MANIFEST = "manifest.json"

_FORMAT_KEY = "facespan_pack"
_ARRAY_NAME = re.compile(r"\w[\w.-]{0,99}", re.ASCII)
_ARRAY_FILE = re.compile(r"[\w.-]+\.[0-9a-f]{12}\.npy", re.ASCII)


class Pack:
    """Checked settings and read-only, memory-mapped arrays. Get one from `Pack.load`."""

    def __init__(self, folder: Path, settings: dict[str, Any], checksums: dict[str, str]) -> None:
        self.folder = folder
        self.settings = settings
        self.names = tuple(sorted(checksums))
        self._checksums = checksums
        # Mapping everything now keeps this pack whole if its folder is rewritten later.
        self._arrays = {name: _map_array(folder, name, checksums[name]) for name in self.names}

    @classmethod
    def load(cls, folder: str | os.PathLike[str] | None = None) -> Pack:
        """Open the pack in `folder`, or the default one. Any damage raises `PackError`."""
        path = DEFAULT_FOLDER if folder is None else Path(folder)
        manifest = _read_manifest(path)
        if manifest[_FORMAT_KEY] != FORMAT:
            raise PackError(
                f"pack {path} has format {manifest[_FORMAT_KEY]!r}, "
                f"but this facespan reads format {FORMAT}"
            )
        if manifest.pop("checksum", None) != _digest(manifest):
            raise _damaged(path, f"{MANIFEST} does not match its checksum")
        settings, checksums = manifest.get("settings"), manifest.get("arrays")
        if not isinstance(settings, dict) or not isinstance(checksums, dict):
            raise _damaged(path, f"{MANIFEST} lacks its settings or arrays")
        return cls(path, settings, checksums)

    def array(self, name: str) -> NDArray[Any]:
        """The array of that name: C-ordered and read-only."""
        if name not in self._arrays:
            raise PackError(f"pack {self.folder} has no array {name!r}")
        return self._arrays[name]

    def fingerprint(self, prefix: str = "") -> str:
        """A hash that changes when any array whose name starts with `prefix` does."""
        return _digest({n: self._checksums[n] for n in self.names if n.startswith(prefix)})


def write_pack(
    folder: str | os.PathLike[str], settings: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
) -> None:
    """Make or replace the pack in `folder`. An interruption leaves the whole old or new pack.

    File names carry their checksums, so new arrays never overwrite old ones, and replacing the
    manifest switches from one set to the other in a single step.
    """
    path = Path(folder)
    contents = {name: _serialise(name, array) for name, array in arrays.items()}
    checksums = {name: hashlib.sha256(data).hexdigest() for name, data in contents.items()}
    files = {_file_name(name, checksums[name]): data for name, data in contents.items()}
    manifest = _manifest_bytes(settings, checksums)
    try:
        path.mkdir(parents=True, exist_ok=True)
        _refuse_foreign_folder(path)
        for file_name, data in files.items():
            write_atomically(path / file_name, data)
        write_atomically(path / MANIFEST, manifest)
        for file in path.iterdir():
            if _ARRAY_FILE.fullmatch(file.name) and file.name not in files:
                file.unlink()
    except OSError as error:
        raise PackError(f"cannot write pack {path}: {cause_of(error)}") from error


def _read_manifest(folder: Path) -> dict[str, Any]:
    file = folder / MANIFEST
    try:
        if not file.is_file():
            cause = f"it has no {MANIFEST}" if folder.is_dir() else "no such folder"
            raise PackError(f"{folder} is not a pack: {cause}")
        if file.stat().st_size > limits.MAX_MANIFEST_BYTES:
            raise _damaged(folder, f"{MANIFEST} is over {limits.MAX_MANIFEST_BYTES} bytes")
        manifest = json.loads(file.read_bytes())
    except OSError as error:
        raise PackError(f"cannot read pack {folder}: {cause_of(error)}") from error
    except (ValueError, RecursionError) as error:
        raise _damaged(folder, f"{MANIFEST} is not JSON ({cause_of(error)})") from error
    if not isinstance(manifest, dict) or _FORMAT_KEY not in manifest:
        raise PackError(f"{folder} is not a pack: its {MANIFEST} has no {_FORMAT_KEY!r} entry")
    return manifest


def _map_array(folder: Path, name: str, checksum: object) -> NDArray[Any]:
    if not _ARRAY_NAME.fullmatch(name) or not re.fullmatch("[0-9a-f]{64}", str(checksum)):
        raise _damaged(folder, f"{MANIFEST} has a bad entry for {name!r}")
    file = folder / _file_name(name, str(checksum))
    try:
        if not file.is_file():
            raise _damaged(folder, f"{file.name} is missing")
        if file.stat().st_size > limits.MAX_PACK_ARRAY_BYTES:
            raise _damaged(folder, f"{file.name} is over {limits.MAX_PACK_ARRAY_BYTES} bytes")
        with file.open("rb") as stream:
            if hashlib.file_digest(stream, "sha256").hexdigest() != checksum:
                raise _damaged(folder, f"{file.name} does not match its checksum")
        return _plain_array(folder, file)
    except OSError as error:
        raise PackError(f"cannot read {file}: {cause_of(error)}") from error


def _plain_array(folder: Path, file: Path) -> NDArray[Any]:
    try:
        array = np.asarray(np.lib.format.open_memmap(file, mode="r"))
    except OSError:
        raise
    except Exception as error:  # NumPy parses the header as Python, which fails in many ways.
        cause = f"{file.name} is not a plain array ({cause_of(error):.100})"
        raise _damaged(folder, cause) from error
    if not (array.itemsize and array.dtype.isnative and array.flags["C"] and array.flags.aligned):
        raise _damaged(folder, f"{file.name} is not in C order, aligned and little-endian")
    return array


def _serialise(name: str, array: NDArray[Any]) -> bytes:
    if not _ARRAY_NAME.fullmatch(name):
        raise PackError(f"{name!r} is no array name: use up to 100 letters, digits, '.', '_', '-'")
    array = np.asarray(array, order="C")
    if array.dtype.hasobject:
        raise PackError(f"array {name!r} holds Python objects, which a pack cannot store")
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=False)
    return stream.getvalue()


def _manifest_bytes(settings: Mapping[str, Any], checksums: dict[str, str]) -> bytes:
    try:
        # The checksum must cover what a reader will see: string keys, and lists for tuples.
        plain = json.loads(json.dumps(dict(settings), allow_nan=False))
    except (TypeError, ValueError) as error:
        raise PackError(f"pack settings must be plain JSON: {cause_of(error)}") from error
    manifest = {_FORMAT_KEY: FORMAT, "settings": plain, "arrays": checksums}
    data = json.dumps({**manifest, "checksum": _digest(manifest)}, indent=1).encode() + b"\n"
    if len(data) > limits.MAX_MANIFEST_BYTES:
        raise PackError(f"pack settings are over {limits.MAX_MANIFEST_BYTES} bytes: use arrays")
    return data


def _refuse_foreign_folder(folder: Path) -> None:
    """Allow an empty folder, a pack, or the arrays left by an interrupted first write."""
    if all(_ARRAY_FILE.fullmatch(f.name) or f.name.startswith(".") for f in folder.iterdir()):
        return
    try:
        _read_manifest(folder)
    except PackError as error:
        raise PackError(f"{error}; choose a new or empty folder") from error


def _file_name(name: str, checksum: str) -> str:
    return f"{name}.{checksum[:12]}.npy"


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _damaged(folder: Path, cause: str) -> PackError:
    return PackError(f"pack {folder} is damaged: {cause}; install or build it again")
