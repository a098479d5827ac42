"""The [mqtt] table."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from edge import limits
from edge.errors import UsageError

ID = re.compile(r"[A-Za-z0-9_-]{1,64}")  # what Home Assistant accepts in a discovery topic
_PREFIX = re.compile(rf"{ID.pattern}(/{ID.pattern}){{0,7}}")
_HOST = re.compile(r"([\w-]{1,63}\.){0,16}[\w-]{1,63}\.?|[0-9a-fA-F.]*:[0-9a-fA-F.]*:[\w:.%]*")


@dataclass(frozen=True)
class MqttSettings:
    host: str = field(repr=False)  # people paste whole URLs here, with their passwords
    port: int | None = None
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    tls: bool = True
    ca_file: Path | None = None
    certificate: Path | None = None
    key: Path | None = None
    id: str | None = None
    name: str = "facespan"
    topic_prefix: str = "facespan"
    discovery: bool = True
    discovery_prefix: str = "homeassistant"

    def __post_init__(self) -> None:
        if not _HOST.fullmatch(self.host):
            raise UsageError(
                'host must be only a name or an address, like "homeassistant.local"; '
                "port, username and password have lines of their own"
            )
        if self.port is not None and not 1 <= self.port <= 65535:
            raise UsageError(f"port must be from 1 to 65535, not {self.port}")
        if self.password is not None and not self.username:
            raise UsageError("password needs a username beside it")
        for key in "username", "password", "name":
            if len((getattr(self, key) or "").encode()) > limits.MAX_SECRET_BYTES:
                raise UsageError(f"{key} is longer than {limits.MAX_SECRET_BYTES} bytes")
        for key in "ca_file", "certificate", "key":
            if getattr(self, key) and not self.tls:
                raise UsageError(f"{key} is of no use without TLS; remove it, or set tls = true")
        if self.key and not self.certificate:
            raise UsageError("key needs a certificate beside it")
        if self.id is not None and not ID.fullmatch(self.id):
            raise UsageError('id takes up to 64 of A-Z, a-z, 0-9, _ and -, like "front-door"')
        for key in "topic_prefix", "discovery_prefix":
            if not _PREFIX.fullmatch(getattr(self, key)):
                raise UsageError(f'{key} takes words of A-Z, a-z, 0-9, _ and -, like "home/faces"')

    @property
    def address(self) -> tuple[str, int]:
        return self.host, self.port or (8883 if self.tls else 1883)

    @property
    def label(self) -> str:
        return "{} port {}".format(*self.address)
