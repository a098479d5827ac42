"""The web server. One thread serves everyone, so a slow client costs only its socket."""

import asyncio
import logging
import socket
from collections import Counter
from pathlib import Path
from ssl import SSLContext
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.iostream import IOStream
from tornado.web import Application

from edge import limits
from firmware_host.admin.allowance import Allowance
from firmware_host.admin.restraint import restrain
from firmware_host.admin.site import Site
from firmware_host.admin.views import access, backup, box, enrol, live, log, people, visits

_ID = "([0-9]{1,10})"
_VISIT = "([0-9a-f]{16})"
ROUTES: list[tuple[str, type]] = [
    (r"/static/(admin\.css|admin\.js|icon\.svg)", access.Static),
    ("/login", access.Login),
    ("/setup", access.Setup),
    ("/logout", access.Logout),
    ("/password", access.Password),
    ("/", live.Live),
    ("/frame", live.Frame),
    ("/people", people.People),
    (f"/people/{_ID}", people.Person),
    (f"/people/{_ID}/face", people.Portrait),
    (f"/people/{_ID}/rename", people.Rename),
    (f"/people/{_ID}/remove", people.Remove),
    ("/release", people.Release),
    ("/enrol", enrol.FromCamera),
    ("/enrol/photos", enrol.FromPhotos),
    ("/visits", visits.Visits),
    (f"/visits/{_VISIT}", visits.Visit),
    (f"/visits/{_VISIT}/([0-9])", visits.Picture),
    (f"/visits/{_VISIT}/erase", visits.Erase),
    ("/log", log.Log),
    (r"/log\.csv", log.Export),
    ("/box", box.Box),
    ("/time", box.Time),
    ("/zone", box.Zone),
    ("/test", box.TestOutput),
    ("/backup", backup.Backup),
]


class _Server(HTTPServer):
    """When it is full, the address with the most connections loses its oldest."""

    def initialize(self, site: Site) -> None:  # type: ignore[override]
        application = Application(
            list(ROUTES),
            site=site,
            template_path=str(Path(__file__).with_name("templates")),
            default_handler_class=access.NotFound,
            log_function=lambda _: None,  # An address can hold a name.
        )
        super().initialize(
            application,
            idle_connection_timeout=limits.REQUEST_WAIT_S,
            body_timeout=limits.REQUEST_WAIT_S,
            max_header_size=limits.MAX_HEADER_BYTES,
            max_body_size=limits.MAX_FORM_BYTES,
            max_buffer_size=1 << 20,
        )
        self._site, self._arrivals = site, Allowance(limits.CONNECTIONS_AN_ADDRESS)
        self._open: dict[IOStream, str] = {}

    def handle_stream(self, stream: IOStream, address: tuple[Any, ...]) -> None:
        if not self._arrivals.spend(address[0]):
            stream.close()
            return
        self._open = {each: where for each, where in self._open.items() if not each.closed()}
        if len(self._open) >= limits.MAX_CONNECTIONS:
            crowds, owners = Counter(self._open.values()), self._site.owners_streams
            max(self._open, key=lambda each: (each not in owners, crowds[self._open[each]])).close()
        self._open[stream] = address[0]
        super().handle_stream(stream, address)


def serve(
    site: Site, listener: socket.socket, context: SSLContext | None, stopped: socket.socket
) -> None:
    """Until `stopped` can be read."""

    async def run() -> None:
        server = _Server(site)
        server.ssl_options = context
        for each in listener, stopped:
            each.setblocking(False)
        server.add_socket(listener)
        await asyncio.get_running_loop().sock_recv(stopped, 1)
        server.stop()
        await server.close_all_connections()

    # It would quote strangers' bad requests, and note each refusal of our certificate.
    logging.getLogger("tornado.general").setLevel(logging.CRITICAL)
    restrain()
    asyncio.run(run())
