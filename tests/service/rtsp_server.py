"""GStreamer's RTSP server as an H.264 camera with a login. It runs on the system's own Python.

    rtsp_server.py FOLDER FPS USER PASSWORD

It prints its port, and then shows the JPEG files that FOLDER holds at each moment, in a loop.
"""

import itertools
import sys
from pathlib import Path

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer  # noqa: E402

folder, fps, user, password = Path(sys.argv[1]), int(sys.argv[2]), *sys.argv[3:5]


def start_filming(_factory, media):
    film, numbers = media.get_element().get_by_name("film"), itertools.count()

    def show_next():
        files = sorted(folder.glob("*.jpg"))
        jpeg = files[next(numbers) % len(files)].read_bytes()
        film.emit("push-buffer", Gst.Buffer.new_wrapped(jpeg))
        return True

    timer = GLib.timeout_add(1000 // fps, show_next)
    media.connect("unprepared", lambda _: GLib.source_remove(timer))


Gst.init(None)
factory = GstRtspServer.RTSPMediaFactory()
factory.set_launch(
    f"appsrc name=film is-live=true do-timestamp=true format=time caps=image/jpeg,framerate={fps}/1"
    f" ! jpegdec ! x264enc tune=zerolatency speed-preset=ultrafast key-int-max={fps} threads=1"
    " ! rtph264pay name=pay0 config-interval=1"
)
factory.connect("media-configure", start_filming)
permissions = GstRtspServer.RTSPPermissions()
for permission in "media.factory.access", "media.factory.construct":
    permissions.add_permission_for_role("viewer", permission, True)
factory.set_permissions(permissions)
token = GstRtspServer.RTSPToken()
token.set_string("media.factory.role", "viewer")
login = GstRtspServer.RTSPAuth()
login.add_basic(GstRtspServer.RTSPAuth.make_basic(user, password), token)

server = GstRtspServer.RTSPServer(address="127.0.0.1", service="0")
server.set_auth(login)
server.get_mount_points().add_factory("/front", factory)
server.attach(None)
print(server.get_bound_port(), flush=True)
GLib.MainLoop().run()
