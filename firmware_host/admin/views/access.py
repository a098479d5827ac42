"""Logging in and out, setting the password, and the few files that need no login."""

import logging
import secrets
from http import HTTPStatus
from pathlib import Path

from edge import limits
from edge.errors import AdminError, GalleryError
from edge.gallery.changes import Act
from firmware_host.admin.handler import Handler, RefusedError

_log = logging.getLogger(__name__)
_STATIC = Path(__file__).parents[1] / "static"
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_DEVICE_DAYS = 400  # the most that browsers allow


class Static(Handler):
    needs_login = is_use = False

    def get(self, name: str) -> None:
        path = _STATIC / name
        self.set_header("Content-Type", f"{_TYPES[path.suffix]}; charset=utf-8")
        self.set_header("Cache-Control", "max-age=300")
        self.write(path.read_bytes())


class NotFound(Handler):
    needs_login = False

    def get(self) -> None:
        raise RefusedError(HTTPStatus.NOT_FOUND, "there is no such page")


class Secrets(Handler):
    def new_secret(self, what: str) -> str:
        if (secret := self.field("new")) != self.field("again"):
            raise AdminError(f"the {what} was not the same both times")
        if len(secret.encode()) > limits.MAX_SECRET_BYTES:
            raise AdminError(f"the {what} is over {limits.MAX_SECRET_BYTES} bytes")
        return secret

    async def check_password(self) -> str:
        """Returns its stamp."""
        site, password = self.site, self.field("password")
        guesses = site.owners_guesses if self.device else site.guesses
        if not guesses.spend(self.device or self.address):
            raise RefusedError(HTTPStatus.TOO_MANY_REQUESTS, "too many tries; wait a minute")
        if stamp := await self.work(lambda: site.account.stamp_for(password), site.hasher):
            return stamp
        # Not in the audit log, where a stranger could push out the owner's changes.
        _log.warning("a wrong password for the admin page came from %s", self.address)
        raise RefusedError(HTTPStatus.FORBIDDEN, "that is not the password")

    def log_in(self, stamp: str) -> None:
        self._session = self.site.sessions.begin(stamp)
        self.keep_cookie("session", self.session.token)
        name = self.device.partition(".")[0] or secrets.token_hex(8)
        self.keep_cookie("device", self.site.account.device_mark(name), days=_DEVICE_DAYS)


class Login(Secrets):
    needs_login = False

    def get(self) -> None:
        if self._session:
            self.redirect("/")
        else:
            self.show("login.html", has_password=bool(self.site.account.stamp()))

    async def submit(self) -> str:
        self.log_in(await self.check_password())
        try:
            self.gallery.note(Act.LOGIN, detail=f"at {self.address}")
        except GalleryError as error:  # A full card is when the owner most needs to look.
            _log.warning("a login from %s is not in the audit log: %s", self.address, error)
        return "/"


class Setup(Secrets):
    """The link's token follows a #, so it reaches no log or proxy as part of an address."""

    needs_login = False

    def get(self) -> None:
        self.show("setup.html")

    async def submit(self) -> str:
        account, token = self.site.account, self.field("token")
        account.require_link(token)
        password = self.new_secret("password")
        self.log_in(await self.work(lambda: account.use_link(token, password), self.site.hasher))
        self.tell("The password is set.")
        return "/"


class Password(Secrets):
    async def submit(self) -> str:
        site, password = self.site, self.new_secret("new password")
        await self.check_password()
        self.log_in(await self.work(lambda: site.account.change_password(password), site.hasher))
        self.tell("The password is changed, and every other browser is logged out.")
        return "/box"


class Logout(Handler):
    async def submit(self) -> str:
        self.site.sessions.end(self.session)
        return "/login"
