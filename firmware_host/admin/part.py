"""The admin page as a part of the service."""

from __future__ import annotations

import select
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING

from edge.errors import AdminError, cause_of
from firmware_host.admin.settings import AdminSettings
from firmware_host.admin.site import VIA, Site
from firmware_host.audit.gallery import made_via
from firmware_host.visits.keeper import VisitKeeper

if TYPE_CHECKING:
    from ssl import SSLContext

    from firmware_host.service.service import Service

_STOP_WAIT_S = 3.0


@contextmanager
def open_admin(service: Service) -> Iterator[None]:
    settings = service.settings.admin or AdminSettings()
    with ExitStack() as stack:
        try:
            site = stack.enter_context(closing(Site(service, settings)))
            keeper = stack.enter_context(VisitKeeper(site.visits))
            context = None
            if settings.uses_tls:
                from firmware_host.admin import tls

                context = tls.context(settings, site.account.folder)
                site.fingerprint = tls.fingerprint(settings, site.account.folder)
            listener = stack.enter_context(_listener(settings))
        except OSError as error:
            where = error.filename or f"{settings.listen} port {settings.port}"
            raise AdminError(f"the admin page cannot use {where}: {cause_of(error)}") from error
        stack.enter_context(service.views.subscribe(keeper.see))
        stopped, stopper = map(stack.enter_context, socket.socketpair())
        arguments = site, listener, context, stopped
        thread = threading.Thread(target=_serve, args=arguments, name="admin", daemon=True)
        thread.start()
        stack.callback(thread.join, _STOP_WAIT_S)
        stack.callback(stopper.close)
        yield


def _listener(settings: AdminSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.listen else socket.AF_INET
    address = settings.listen, settings.port
    return socket.create_server(address, family=family, dualstack_ipv6=settings.listen == "::")


def _serve(
    site: Site, listener: socket.socket, context: SSLContext | None, stopped: socket.socket
) -> None:
    """The web server is loaded for the first visitor, so a box that has none pays nothing."""
    if stopped in select.select([listener, stopped], [], [])[0]:
        return
    made_via.set(VIA)
    try:
        from firmware_host.admin.server import serve

        serve(site, listener, context, stopped)
    except Exception as error:
        site.service.set_fault("admin", f"the admin page has stopped: {cause_of(error)}")
        raise
