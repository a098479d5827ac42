"""The backup's file: numbered, sealed parts, so that a large one needs little memory."""

import hashlib
import itertools
import json
import os
import unicodedata
from typing import BinaryIO

from edge import limits
from edge.errors import BackupError
from edge.gallery.sealing import KEY_BYTES, seal, unseal

_NAME = b"facespan backup "
MAGIC = _NAME + b"1\n"
_SALT_BYTES = 16
_LENGTH_BYTES = 4
_SCRYPT_COST = 1 << 16  # 64 MiB, which a Pi Zero 2 can spare


def _key(passphrase: str, salt: bytes) -> bytes:
    text = unicodedata.normalize("NFC", passphrase).encode()
    return hashlib.scrypt(
        text, salt=salt, n=_SCRYPT_COST, r=8, p=2, maxmem=1 << 27, dklen=KEY_BYTES
    )


class Writer:
    def __init__(self, stream: BinaryIO, passphrase: str) -> None:
        if len(passphrase) < limits.MIN_PASSPHRASE_CHARACTERS:
            raise BackupError(
                f"a passphrase needs {limits.MIN_PASSPHRASE_CHARACTERS} characters or more; "
                "four random words are good"
            )
        salt = os.urandom(_SALT_BYTES)
        self._stream, self._key, self._numbers = stream, _key(passphrase, salt), itertools.count()
        stream.write(MAGIC + salt)
        self.add(b"")  # tells a wrong passphrase from damage further on

    def add(self, part: bytes) -> None:
        sealed = seal(self._key, f"part {next(self._numbers)}", part)
        if len(sealed) > limits.MAX_BACKUP_PART_BYTES:
            raise BackupError(f"a part of the backup is over {limits.MAX_BACKUP_PART_BYTES} bytes")
        self._stream.write(len(sealed).to_bytes(_LENGTH_BYTES) + sealed)

    def add_json(self, value: object) -> None:
        self.add(json.dumps(value, separators=(",", ":")).encode())


class Reader:
    def __init__(self, stream: BinaryIO, passphrase: str) -> None:
        self._stream, self._numbers = stream, itertools.count()
        if (magic := stream.read(len(MAGIC))) != MAGIC:
            is_later = magic.startswith(_NAME) and len(magic) == len(MAGIC)
            what = "is from a later facespan" if is_later else "is not a facespan backup"
            raise BackupError(f"{stream.name} {what}")
        self._key = _key(passphrase, self._exactly(_SALT_BYTES))
        self.next()

    def next(self) -> bytes:
        number, size = next(self._numbers), int.from_bytes(self._exactly(_LENGTH_BYTES))
        if size <= limits.MAX_BACKUP_PART_BYTES:
            if (part := unseal(self._key, f"part {number}", self._exactly(size))) is not None:
                return part
            if number == 0:
                raise BackupError(f"wrong passphrase, or {self._stream.name} is damaged")
        raise BackupError(f"{self._stream.name} is damaged")

    def _exactly(self, size: int) -> bytes:
        if len(data := self._stream.read(size)) < size:
            raise BackupError(f"{self._stream.name} is cut off or damaged")
        return data
