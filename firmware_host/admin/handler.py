"""What every request goes through: the host, the rate, the login, its origin and its size.

All are checked before a body is read. A body is one line of URL-encoded fields, and then any
attached photos. Only the page's script sends one, and it is answered in JSON.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Executor
from datetime import datetime
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlencode

from tornado.http1connection import HTTP1Connection
from tornado.iostream import StreamClosedError
from tornado.web import HTTPError, RequestHandler, stream_request_body

from edge import limits
from edge.errors import AdminError, FacespanError, UnknownPersonError, cause_of
from firmware_host.admin.account import is_same
from firmware_host.admin.sessions import Session
from firmware_host.admin.settings import is_address
from firmware_host.admin.site import Site
from firmware_host.audit.gallery import AuditedGallery
from firmware_host.service.service import Service

Result = TypeVar("Result")
_log = logging.getLogger(__name__)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'none'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Server": "facespan",
}


class RefusedError(AdminError):
    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


@stream_request_body
class Handler(RequestHandler):
    """A page defines `get`, and a form `submit`, which returns the page to show next."""

    SUPPORTED_METHODS = ("GET", "POST")
    needs_login = True
    is_use = True  # False for what a page fetches by itself
    is_heavy = False  # Only one such form is dealt with at a time.
    most_body_bytes = limits.MAX_FORM_BYTES

    def initialize(self) -> None:
        self.site: Site = self.settings["site"]
        self.service: Service = self.site.service
        self.gallery: AuditedGallery = self.site.gallery
        self.form: dict[str, str] = {}
        self.device = ""  # The browser's mark, if it has logged in before.
        self._session: Session | None = None
        self._body = bytearray()

    @property
    def session(self) -> Session:
        if self._session is None:
            raise RefusedError(HTTPStatus.UNAUTHORIZED, "you are logged out; log in again")
        return self._session

    def set_default_headers(self) -> None:
        for name, value in _HEADERS.items():
            self.set_header(name, value)

    def prepare(self) -> None:
        request, site = self.request, self.site
        self._session = self._find_session()
        mark = self.cookie("device")
        self.device = mark if mark and site.account.knows_device(mark) else ""
        if caller := (self._session.token if self._session else self.device):
            site.owners_streams.add(self._connection.stream)
        if not (site.owners.spend(caller) if caller else site.strangers.spend(self.address)):
            raise RefusedError(HTTPStatus.TOO_MANY_REQUESTS, "too many requests; wait a moment")
        # A hostile site can point its own name at this box, but not an address.
        if not (request.host_name in site.host_names or is_address(request.host_name.strip("[]"))):
            raise RefusedError(
                HTTPStatus.MISDIRECTED_REQUEST,
                "the box does not answer to this name; use its address, "
                "or add the name to `names` under [admin] in its settings",
            )
        if request.method == "POST":
            self._admit_form()
        elif self.needs_login and not self._session and self.is_use:
            self.redirect("/login")
        elif self.needs_login:
            _ = self.session

    def data_received(self, chunk: bytes) -> None:
        self._body += chunk

    async def post(self, *path: str) -> None:
        if self.needs_login:  # The password may have changed during a long upload.
            self._session = self._find_session()
            _ = self.session
        body, self._body = self._body, bytearray()  # Tornado may keep this handler for a while.
        if (end := body.find(b"\n")) < 0:
            end = len(body)
        try:
            if end > limits.MAX_FORM_BYTES:
                raise ValueError(end)
            self.form = dict(parse_qsl(body[:end].decode(), True, errors="strict"))
        except ValueError as error:
            raise AdminError("the form is too long, or is not UTF-8 text") from error
        with memoryview(body)[end + 1 :] as self.attached:
            self.write({"go": await self.submit(*path)})

    async def submit(self, *path: Any) -> str:
        raise HTTPError(HTTPStatus.METHOD_NOT_ALLOWED)

    @property
    def address(self) -> str:
        return str(self.request.remote_ip)

    @property
    def is_abandoned(self) -> bool:
        return self._connection.stream.closed()

    def field(self, name: str) -> str:
        """A missing field is an error, so that it never clears or widens anything."""
        if name not in self.form:
            raise AdminError(f"the form lacks its field {name!r}; reload the page")
        return self.form[name]

    def number(self, text: str, what: str) -> int:
        if not (text.isascii() and text.isdigit() and len(text) < 16):
            raise AdminError(f"{what} must be a whole number, not {text[:40]!r}")
        return int(text)

    def query(self, name: str) -> str:
        return self.get_query_argument(name, "")

    def cookie(self, name: str) -> str:
        return self.get_cookie(self._cookie_name(name)) or ""

    def keep_cookie(self, name: str, value: str, *, days: int | None = None) -> None:
        self.set_cookie(
            self._cookie_name(name),
            value,
            # Not as a date, since the box's clock may be wrong.
            max_age=days and days * 86400,
            httponly=True,
            samesite="Strict",
            secure=self.site.settings.uses_tls,
        )

    def tell(self, *sentences: str) -> None:
        """On the next page."""
        self.session.notices[:] = sentences

    async def work(self, job: Callable[[], Result], pool: Executor | None = None) -> Result:
        """For whatever takes long, so that other requests go on."""
        return await asyncio.get_running_loop().run_in_executor(pool or self.site.workers, job)

    def show(self, template: str, **values: Any) -> None:
        notices = self._session.notices if self._session else []
        shown, notices[:] = list(notices), []
        self.render(template, session=self._session, notices=shown, **values)

    def show_jpeg(self, picture: bytes) -> None:
        self.set_header("Content-Type", "image/jpeg")
        self.write(picture)

    async def download(self, suffix: str, kind: str, parts: AsyncIterator[bytes]) -> None:
        """The file's name holds nothing that a user wrote."""
        name = f"facespan-{self.local(self.gallery.clock.read().time_s):%Y-%m-%d}.{suffix}"
        self.set_header("Content-Type", kind)
        self.set_header("Content-Disposition", f'attachment; filename="{name}"')
        try:
            async for part in parts:
                self.write(part)
                await asyncio.wait_for(self.flush(), limits.TRANSFER_WAIT_S)
        except (StreamClosedError, TimeoutError, FacespanError, OSError):
            if not self._headers_written:
                raise
            self._connection.close()  # so that a part is not taken for the whole

    def local(self, time_s: float) -> datetime:
        return datetime.fromtimestamp(time_s).astimezone(self.gallery.zone())

    def link(self, path: str, **query: object) -> str:
        given = {name: value for name, value in query.items() if value}
        return f"{path}?{urlencode(given)}" if given else path

    def get_template_namespace(self) -> dict[str, Any]:
        more = {"limits": limits, "link": self.link, "sentence": sentence}
        return {**super().get_template_namespace(), **more}

    def compute_etag(self) -> None:
        return None

    def write_error(self, status_code: int, **about: Any) -> None:
        error = about.get("exc_info", (None, None))[1]
        status, message = HTTPStatus(status_code), HTTPStatus(status_code).phrase
        if isinstance(error, FacespanError | OSError):
            status, message = getattr(error, "status", HTTPStatus.BAD_REQUEST), cause_of(error)
        if isinstance(error, UnknownPersonError):
            status = HTTPStatus.NOT_FOUND
        self.set_status(status)
        if self.request.method == "POST" or not self.is_use:
            self.write({"error": sentence(message)})
        else:
            self.show("error.html", message=sentence(message))

    def log_exception(self, kind: object, error: BaseException | None, trace: object) -> None:
        """With nothing of the request, which may hold a name or a secret."""
        if not isinstance(error, FacespanError | HTTPError | StreamClosedError):
            _log.error("the admin page failed in %s", type(self).__name__, exc_info=error)

    @property
    def _connection(self) -> HTTP1Connection:
        assert isinstance(self.request.connection, HTTP1Connection)
        return self.request.connection

    def _cookie_name(self, name: str) -> str:
        return f"{'__Host-' if self.site.settings.uses_tls else ''}facespan-{name}"

    def _find_session(self) -> Session | None:
        if not (token := self.cookie("session")):
            return None
        return self.site.sessions.find(token, self.site.account.stamp(), is_use=self.is_use)

    def _admit_form(self) -> None:
        headers, site = self.request.headers, self.site
        # Another site's script can send this header only with our leave, which is never given.
        csrf = headers.get("X-CSRF-Token")
        if (
            csrf is None
            or headers.get("Origin", "").partition("://")[2] != self.request.host
            or (self.needs_login and not is_same(csrf, self.session.csrf))
        ):
            raise RefusedError(
                HTTPStatus.FORBIDDEN, "this form is old, or is from another site; reload the page"
            )
        if self.number(headers.get("Content-Length", ""), "the length") > self.most_body_bytes:
            raise RefusedError(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
                f"at most {self.most_body_bytes >> 10:,} KiB can be sent at once",
            )
        if self.is_heavy:
            if site.is_busy:
                raise RefusedError(HTTPStatus.CONFLICT, "an enrolment or a backup is under way")
            site.is_busy, task = True, asyncio.current_task()
            assert task is not None
            task.add_done_callback(lambda _: site.end_heavy_work())
            self._connection.set_max_body_size(self.most_body_bytes)
            self._connection.set_body_timeout(limits.TRANSFER_WAIT_S)


def sentence(message: str) -> str:
    """One of our error messages, as the page shows it. A file name at its start keeps its case."""
    first = message.partition(" ")[0]
    text = message[:1].upper() + message[1:] if first.isalpha() else message
    return text if text.endswith(".") else f"{text}."
