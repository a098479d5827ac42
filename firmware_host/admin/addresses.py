"""Where a browser can find the page."""

import fcntl
import ipaddress
import socket
from collections.abc import Iterator
from contextlib import suppress

from firmware_host.admin.settings import AdminSettings

_SIOCGIFADDR = 0x8915
_IFREQ_BYTES, _ADDRESS_IN_IFREQ = 40, slice(20, 24)


def page_urls(settings: AdminSettings) -> list[str]:
    hosts = list(settings.names)
    if not ipaddress.ip_address(settings.listen).is_unspecified:
        hosts.append(f"[{settings.listen}]" if ":" in settings.listen else settings.listen)
    else:
        hosts += [name for name in settings.host_names() if name.endswith(".local")]
        hosts += _own_addresses()
    scheme = "https" if settings.uses_tls else "http"
    return [f"{scheme}://{host}:{settings.port}" for host in dict.fromkeys(hosts or ["localhost"])]


def _own_addresses() -> Iterator[str]:
    """Each network's IPv4 address, asked of the kernel, since Debian's own name is a loopback."""
    with socket.socket() as any_socket:
        for _, name in socket.if_nameindex():
            with suppress(OSError):  # It has none.
                answer = fcntl.ioctl(
                    any_socket, _SIOCGIFADDR, name.encode().ljust(_IFREQ_BYTES, b"\0")
                )
                if not (address := ipaddress.ip_address(answer[_ADDRESS_IN_IFREQ])).is_loopback:
                    yield str(address)
