"""The links' keys: one file each in the home's keys/ folder, in hexadecimal, for its owner only."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edge.errors import LinkError, cause_of
from edge.files import rename_durably, write_atomically
from firmware_host.links.session import KEY_BYTES

_BYTES = {"serial": KEY_BYTES, "osdp": 16}


def key_path(home: Path, link: str) -> Path:
    return home / "keys" / f"{link}.key"


def read_key(home: Path, link: str) -> bytes:
    path, advice = key_path(home, link), f"run `facespan pair --{link}`"
    try:
        with path.open(encoding="ascii") as file:
            key = bytes.fromhex(file.read(4 * KEY_BYTES))
    except FileNotFoundError:
        raise LinkError(f"{home} has no key for the {link} link; {advice}") from None
    except OSError as error:
        raise LinkError(f"cannot read {path}: {cause_of(error)}") from error
    except ValueError:
        key = b""
    if len(key) != _BYTES[link] or len(set(key)) == 1:  # a bad card reads as all 00 or all FF
        raise LinkError(f"{path} is damaged; {advice}")
    return key


@contextmanager
def new_key(home: Path, link: str) -> Iterator[bytes]:
    """A random key, which replaces the old one only if the block ends well.

    It is on disk beforehand, so that a full disk cannot cost the controller its working key.
    """
    key, path = secrets.token_bytes(_BYTES[link]), key_path(home, link)
    draft = home / f".{path.name}.{secrets.token_hex(4)}"
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    write_atomically(draft, f"{key.hex().upper()}\n".encode(), mode=0o600)
    try:
        yield key
        rename_durably(draft, path)
    finally:
        draft.unlink(missing_ok=True)
