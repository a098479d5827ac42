"""What an installer chooses about the admin page."""

import ipaddress
import re
import socket
from dataclasses import dataclass
from pathlib import Path

from edge.errors import UsageError

FOLDER = "admin"  # in the home


@dataclass(frozen=True)
class AdminSettings:
    listen: str = "127.0.0.1"
    port: int = 8470
    names: tuple[str, ...] = ()  # that the box is reached by, besides its own
    certificate: Path | None = None
    key: Path | None = None

    def __post_init__(self) -> None:
        if not is_address(self.listen):
            raise UsageError(
                f"listen is an address, not {self.listen!r}: "
                '"127.0.0.1" for this box alone, or "0.0.0.0" for its networks'
            )
        if not 0 < self.port < 1 << 16:
            raise UsageError(f"a port is from 1 to 65535, not {self.port}")
        if (self.certificate is None) != (self.key is None):
            raise UsageError("a certificate and its key go together: give both or neither")
        for name in self.names:
            if not is_host_name(name):
                raise UsageError(f"names holds host names like door.example.org, not {name!r}")

    @property
    def is_local(self) -> bool:
        return ipaddress.ip_address(self.listen).is_loopback

    @property
    def uses_tls(self) -> bool:
        return not self.is_local or self.certificate is not None

    def host_names(self) -> list[str]:
        """Those that the page answers to, besides any address."""
        own = socket.gethostname()
        owns = [f"{own.partition('.')[0]}.local", own] if is_host_name(own) else []
        names = [*self.names, *([] if self.is_local else owns), "localhost"]
        return list(dict.fromkeys(name.lower() for name in names))


def is_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True


def is_host_name(text: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.-]{0,252}", text))
