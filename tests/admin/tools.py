"""The real service with its page, a camera whose scene a test can change, and a plain client."""

import html
import http.client
import json
import re
from contextlib import closing, contextmanager
from http.cookies import SimpleCookie
from typing import NamedTuple
from urllib.parse import urlencode

import cv2

from edge.synthetic.scene import Figure
from tests.service.tools import free_port, running
from tests.tools.people import frame, take
from tests.tools.small_site import run
from tests.tools.system import wait_for

PASSWORD = "correct horse battery"
TURNS_DEG = 0, -8, -17, -8, 0, 8, 17, 8


class Stage:
    """A long folder of frames, each a link into whichever scene is on."""

    def __init__(self, folder, frames=3000):
        self._folder, self.source = folder, folder / "frames"
        self.source.mkdir(parents=True)
        self.show()
        for number in range(frames):
            (self.source / f"{number:05}.jpg").symlink_to(f"../on/{number % len(TURNS_DEG)}.jpg")

    def show(self, *seeds):
        scene = self._folder / "-".join(["scene", *map(str, seeds)])
        if not scene.exists():
            scene.mkdir()
            for number, turn_deg in enumerate(TURNS_DEG):
                figures = [
                    Figure(seed, x=320 * (at + 0.5) / len(seeds), width=90, turn_deg=turn_deg)
                    for at, seed in enumerate(seeds)
                ]
                cv2.imwrite(str(scene / f"{number}.jpg"), frame(*figures))
        (link := self._folder / "next").symlink_to(scene)
        link.replace(self._folder / "on")


class Box:
    """`top` and `admin` are more lines for the configuration's start, and for its [admin]."""

    def __init__(self, home, stage, *, top="", admin="", fps=5):
        self.port = free_port()
        self.home, self.stage, self.config = home, stage, home.parent / "facespan.toml"
        self.config.write_text(
            f'{top}\n[cameras.front]\nsource = "{stage.source}"\nfps = {fps}\n'
            f"[admin]\nport = {self.port}\n{admin}\n"
        )

    @contextmanager
    def running(self):
        with running(self.home, self.config.read_text()) as box:
            self.service, self.reload = box.service, box.reload
            wait_for(lambda: self.service.view("front"))
            yield self

    def enrol(self, name, seed):
        assert self.service.recognizer.enroll(name, take(seed)).enrolled

    def link(self, *options):
        """What `facespan admin link` prints first."""
        outcome = run(self.home, "admin", "link", "--config", self.config, "--json", *options)
        assert outcome.status == 0, outcome.err
        return outcome.records[0]

    def token(self):
        return self.link()["link"].partition("#")[2]

    def owner(self, **options):
        """A client that has just set the password."""
        client = Client(self.port, **options)
        assert client.post("/setup", token=self.token(), new=PASSWORD, again=PASSWORD).ok
        return client


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def ok(self):
        return self.status == 200

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def error(self):
        return self.json["error"]

    def link(self, words):
        found = re.search(f'href="([^"]*)">{words}<', self.text)
        return found and html.unescape(found[1])


class Client:
    """Does what the page's script does. `address` is another of this machine's loopback ones."""

    def __init__(self, port, *, address="127.0.0.1", tls=None):
        self.port, self.cookies, self.csrf = port, {}, "none"
        self._address, self._tls = address, tls
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{port}"

    def connect(self):
        options = {"timeout": 120, "source_address": (self._address, 0)}
        if self._tls:
            return http.client.HTTPSConnection("127.0.0.1", self.port, context=self._tls, **options)
        return http.client.HTTPConnection("127.0.0.1", self.port, **options)

    def headers(self, more=()):
        cookies = "; ".join(map("=".join, self.cookies.items()))
        usual = {"Cookie": cookies, "Origin": self.origin, "X-CSRF-Token": self.csrf}
        return {name: value for name, value in (usual | dict(more)).items() if value is not None}

    def send(self, method, path, body=None, headers=()):
        with closing(self.connect()) as connection:
            connection.request(method, path, body, self.headers(headers))
            response = connection.getresponse()
            answer = Answer(response.status, response.headers, response.read())
        for line in answer.headers.get_all("Set-Cookie", ()):
            self.cookies |= {name: morsel.value for name, morsel in SimpleCookie(line).items()}
        if found := re.search(rb'name="csrf" content="([^"]*)"', answer.body):
            self.csrf = found[1].decode()
        return answer

    def get(self, path, **query):
        return self.send("GET", f"{path}?{urlencode(query)}" if query else path)

    def post(self, path, *, headers=(), attached=b"", **fields):
        """`page` is then the page that the form led to."""
        answer = self.send("POST", path, urlencode(fields).encode() + b"\n" + attached, headers)
        if answer.ok:
            self.page = self.get(answer.json["go"])
        return answer

    def upload(self, name, photos, face=""):
        """`photos` has the bytes of each file name."""
        fields = {"name": name, "face": face, "files": len(photos)}
        for at, (label, data) in enumerate(photos.items()):
            fields |= {f"file{at}": label, f"size{at}": len(data)}
        return self.post("/enrol/photos", attached=b"".join(photos.values()), **fields)
