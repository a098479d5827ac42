"""The process that holds one camera, so that a hung driver can be killed. It loads no kernels.

Its standard input is a socket. The address comes that way, to keep a login out of process lists.
"""

import os
import socket
import threading
from contextlib import suppress

import cv2

from edge.errors import SourceError
from firmware_host.memory import release_freed_memory
from firmware_host.sources import wire
from firmware_host.sources.cameras import camera_frames
from firmware_host.sources.credentials import hide_credentials
from firmware_host.sources.frame import Wishes


def main() -> None:
    parent = socket.socket(fileno=0)
    order = wire.receive(parent)
    wishes = Wishes(order["size"] and tuple(order["size"]))
    threading.Thread(target=_listen, args=(parent, wishes), daemon=True).start()
    cv2.setNumThreads(1)
    try:
        for number, frame in enumerate(camera_frames(order["address"], wishes)):
            wire.send_frame(parent, frame)
            if number == 0:
                release_freed_memory()
    except SourceError as error:
        wire.send(parent, {"fault": str(error)})
    except Exception as error:  # each camera library has errors of its own
        wire.send(parent, {"fault": hide_credentials(f"the capture failed: {error!r}")})


def _listen(parent: socket.socket, wishes: Wishes) -> None:
    with suppress(OSError):
        while True:
            order = wire.receive(parent)
            wishes.interval_s, wishes.exposure_stops = order["interval_s"], order["exposure_stops"]
    os._exit(0)  # The parent has gone. The next one needs the camera, even if it hangs here.


if __name__ == "__main__":
    main()
