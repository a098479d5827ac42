"""The owner's password, and the one-time link that sets it. Only hashes of them are stored."""

import hashlib
import hmac
import json
import secrets
import unicodedata
from pathlib import Path
from typing import Any

from edge import limits
from edge.errors import AdminError
from edge.files import folder_lock, write_atomically
from edge.gallery.changes import Act
from edge.gallery.sealing import digest
from firmware_host.admin.settings import FOLDER
from firmware_host.audit.gallery import AuditedGallery


class Account:
    """It reads its files at each use, so a command and the service agree."""

    def __init__(self, gallery: AuditedGallery) -> None:
        self._gallery = gallery
        self.folder = gallery.home / FOLDER
        self.folder.mkdir(mode=0o700, exist_ok=True)
        self._password, self._link = self.folder / "password.json", self.folder / "link.json"

    def stamp(self) -> str:
        """Changes whenever the password is set, and is empty while there is none."""
        return str(_read(self._password).get("hash", ""))

    def stamp_for(self, password: str) -> str:
        """The stamp of this password if it is right, else empty. Slow on purpose."""
        stored = _read(self._password)
        stamp = _scrypt(password, str(stored.get("salt")))
        return stamp if is_same(stamp, str(stored.get("hash"))) else ""

    def change_password(self, password: str) -> str:
        """Returns the new stamp."""
        with folder_lock(self.folder):
            return self._store(password, "changed")

    def new_link(self) -> str:
        """Its token. An earlier link stops working, and the password works until it is used."""
        token, now = secrets.token_urlsafe(24), self._gallery.clock.read()
        ends_s = now.uptime_s + limits.SETUP_LINK_S  # The wall time may be wrong at first.
        with folder_lock(self.folder):
            _write(self._link, {"hash": _sha256(token), "boot_id": now.boot_id, "ends_s": ends_s})
        self._gallery.note(Act.PASSWORD, "setup link made")
        return token

    def is_link(self, token: str) -> bool:
        link, now = _read(self._link), self._gallery.clock.read()
        return (
            is_same(_sha256(token), str(link.get("hash")))
            and link.get("boot_id") == now.boot_id
            and isinstance(ends_s := link.get("ends_s"), float)
            and now.uptime_s < ends_s
        )

    def require_link(self, token: str) -> None:
        if not self.is_link(token):
            raise AdminError(
                "this link has been used, has expired or is incomplete; "
                "run `facespan admin link` on the box for a new one"
            )

    def use_link(self, token: str, password: str) -> str:
        """Returns the new stamp."""
        with folder_lock(self.folder):
            self.require_link(token)
            return self._store(password, "set by a setup link")

    def device_mark(self, name: str) -> str:
        """What a browser keeps, to show later that it once knew the present password."""
        return f"{name}.{digest(self.stamp().encode(), f'device {name}').hex()}"

    def knows_device(self, mark: str) -> bool:
        return bool(self.stamp()) and is_same(mark, self.device_mark(mark.partition(".")[0]))

    def _store(self, password: str, how: str) -> str:
        if len(password) < limits.MIN_PASSWORD_CHARACTERS:
            raise AdminError(
                f"a password needs {limits.MIN_PASSWORD_CHARACTERS} characters or more; "
                "four random words are good"
            )
        salt = secrets.token_hex(16)
        stamp = _scrypt(password, salt)
        self._link.unlink(missing_ok=True)
        _write(self._password, {"salt": salt, "hash": stamp})
        self._gallery.note(Act.PASSWORD, how)
        return stamp


def is_same(one: str, other: str) -> bool:
    """In a time that does not tell how much of a secret was right."""
    return hmac.compare_digest(_sha256(one), _sha256(other))


def _scrypt(password: str, salt: str) -> str:
    text = unicodedata.normalize("NFC", password).encode()
    # Little memory (16 MiB) and more passes, since it runs inside the service.
    return hashlib.scrypt(text, salt=salt.encode(), n=1 << 14, r=8, p=5, dklen=32).hex()


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def _read(path: Path) -> dict[str, Any]:
    """A damaged file counts as none, so nobody gets in until a new link is used."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def _write(path: Path, plain: dict[str, Any]) -> None:
    write_atomically(path, json.dumps(plain).encode(), mode=0o600)
