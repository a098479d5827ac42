"""Print a one-time link that sets the admin page's password.

admin link   for the first password, or a forgotten one. The service need not be running
"""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from edge import limits
from edge.errors import UsageError
from facespan.cli.common.output import DONE, Output
from firmware_host.home import SERVICE_CONFIG, SERVICE_HOME, default_home


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["link"])
    parser.add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        help="the service's settings, which say where the page is (default: the installed ones)",
    )
    parser.add_argument(
        "--if-unset", action="store_true", help="if there is a password, print only the address"
    )


def run(args: argparse.Namespace, output: Output) -> int:
    from firmware_host.admin import tls
    from firmware_host.admin.account import Account
    from firmware_host.admin.addresses import page_urls
    from firmware_host.audit.gallery import AuditedGallery
    from firmware_host.service.config import read_settings

    home = args.home or default_home()
    if (config := args.config or (SERVICE_CONFIG if home == SERVICE_HOME else None)) is None:
        raise UsageError("give --config, with the file that `facespan run` is given")
    # Only its own table: the rest may be incomplete without the options that `run` is given.
    if (settings := read_settings(config, _admin_alone).admin) is None:
        raise UsageError(f"the admin page is off; add an [admin] table to {config}")
    with AuditedGallery(home, verify=False) as gallery:
        account = Account(gallery)
        fingerprint = tls.fingerprint(settings, account.folder) if settings.uses_tls else None
        token = None if args.if_unset and account.stamp() else account.new_link()
    output.text(
        f"To choose the admin page's password, open one of these within "
        f"{limits.SETUP_LINK_S / 60:g} minutes. It works once:"
        if token
        else "The admin page is at:"
    )
    for url in page_urls(settings):
        link = f"{url}/setup#{token}" if token else f"{url}/"
        output.result({"link": link, "fingerprint": fingerprint}, f"  {link}")
    if settings.is_local:
        port = settings.port
        output.text(f"From another computer, first run: ssh -L {port}:localhost:{port} BOX")
    if fingerprint:
        output.text("If the browser warns, go on only if the certificate's SHA-256 fingerprint is:")
        output.text(f"  {fingerprint}")
    return DONE


def _admin_alone(tables: Mapping[str, Any]) -> dict[str, Any]:
    kept = {name: table for name, table in tables.items() if name == "admin"}
    return {**kept, "cameras": {"any": {"source": "picamera2:0"}}}
