"""Packs, backups and recordings taken apart, and put together again with every checksum right."""

import hashlib
import io
import json
import struct
import zlib
from contextlib import suppress
from functools import cache
from unittest import mock

import cv2
import numpy as np

from edge.camera import Camera, Lens
from edge.errors import BackupError
from edge.gallery import sealing
from edge.gallery.gallery import Gallery
from edge.packs.pack import MANIFEST, Pack
from firmware_host.backup import archive
from firmware_host.backup.restore import restore
from firmware_host.links.codec import Message
from firmware_host.recording.entries import SIGNATURE, read_entries
from firmware_host.recording.people import key_of, key_of_crops
from firmware_host.recording.recorder import Recorder, Setup
from firmware_host.sources.frame import Frame
from tests.storage import format_1
from tests.storage.apart import obey
from tests.tools.people import ADA, frame

_key_once = cache(archive._key)


def _json(value):
    return value if isinstance(value, bytes) else json.dumps(value, default=repr).encode()


class Forger:
    """`parts` is a good file as nested lists and dicts. `use` writes any parts, and reads them."""

    def __init__(self, folder):
        self.photo = folder / "ada.png"
        cv2.imwrite(str(self.photo), frame(ADA))


class PackForger(Forger):
    def __init__(self, folder):
        super().__init__(folder)
        default, small = Pack.load(), Pack.load(format_1.PACK)
        finder = "scanner", "locator", "spots"
        arrays = {n: (default if n.startswith(finder) else small).array(n) for n in small.names}
        self.parts = {"settings": small.settings, "arrays": arrays}

    def use(self, parts, folder):
        pack, checksums = folder / "pack", {}
        pack.mkdir()
        for name, array in parts["arrays"].items():
            data = array if isinstance(array, bytes) else npy(array)
            checksums[name] = hashlib.sha256(data).hexdigest()
            (pack / f"{name}.{checksums[name][:12]}.npy").write_bytes(data)
        manifest = {"facespan_pack": 1, "settings": parts["settings"], "arrays": checksums}
        checksum = hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()
        (pack / MANIFEST).write_bytes(_json({**manifest, "checksum": checksum}))
        home = format_1.copy_of_home(folder / "home")
        for words in (["detect"], ["identify"], ["enroll", "Ada", self.photo, self.photo]):
            obey(home, *words, self.photo, "--pack", pack)


class BackupForger(Forger):
    def __init__(self, folder):
        super().__init__(folder)
        self.parts = []
        with format_1.BACKUP.open("rb") as stream, suppress(BackupError):
            reader = archive.Reader(stream, format_1.PASSPHRASE)
            while True:
                part = reader.next()
                self.parts.append(part if b"PNG" in part else json.loads(part))

    def use(self, parts, folder, *, on_its_own_box=False):
        key = _key_once(format_1.PASSPHRASE, salt := bytes(16))
        data = archive.MAGIC + salt
        for number, part in enumerate([b"", *parts]):
            sealed = sealing.seal(key, f"part {number}", _json(part))
            data += len(sealed).to_bytes(4) + sealed
        (folder / "backup").write_bytes(data)
        home = format_1.copy_of_home(folder / "home") if on_its_own_box else folder / "home"
        with mock.patch.object(archive, "_key", _key_once):
            restore(home, folder / "backup", format_1.PASSPHRASE)
        # What was let in must not break a later command.
        for words in ("rights release", "rights show", "log", "people remove Zoë", "people check"):
            obey(home, *words.split())
        obey(home, "identify", self.photo)


class RecordingForger(Forger):
    def __init__(self, folder):
        super().__init__(folder)
        lens = Lens((320, 240), [[300, 0, 160], [0, 300, 120], [0, 0, 1]], [0.1, 0, 0, 0])
        cameras, labels = {"eye": Camera(lens=lens)}, {"eye": "clip"}
        setup = Setup("robot", "pack", 1e-3, False, cameras, labels, [], 20)
        with Gallery(format_1.copy_of_home(folder / "recorded")) as gallery:
            self._key = key_of(gallery)
            self._crop_keys = [key_of_crops(each) for each in gallery.roster().entries.values()]
            with Recorder(folder / "run", setup, gallery) as recorder:
                recorder.people()
                recorder.frame("eye", Frame(frame(ADA), 1.0), 5.0)
                recorder.command(Message("ENROLL", 1, ("1", "Dee")), 1.05)
                recorder.frame("eye", Frame(frame(ADA), 1.1), 5.0)
                recorder.tick(5.0)
        self.parts = [
            [kind, facts, self._unsealed(kind, data)]
            for kind, facts, data in read_entries(folder / "run")
        ]

    def _unsealed(self, kind, data):
        tries = (sealing.unseal(key, kind, data) for key in (self._key, *self._crop_keys))
        inside = next((each for each in tries if each is not None), data)
        return json.loads(inside) if kind in ("people", "command") else inside

    def use(self, parts, folder, *, show=False):
        data, crop_keys, crop_key = SIGNATURE, iter(self._crop_keys), self._key
        for part in [*parts, ["end", {}, b""]]:
            *heading, inside = part if isinstance(part, list) and part else [part, b""]
            inside = _json(inside)
            if heading[:1] == ["person"]:
                crop_key = next(crop_keys, self._key)
            elif heading[:1] == ["crop"]:
                inside = sealing.seal(crop_key, "crop", inside)
            elif heading[:1] in (["setup"], ["people"], ["frame"], ["command"]):
                inside = sealing.seal(self._key, heading[0], inside)
            body = _json(heading) + b"\n" + inside
            data += struct.pack("<II", len(body), zlib.crc32(body)) + body
        (folder / "run").write_bytes(data)
        video = ["--show", folder / "run.avi"] if show else []
        obey(format_1.copy_of_home(folder / "home"), "replay", folder / "run", *video)


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def npy_claiming(header):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + bytes(256)


def network(name, layers, gain=0.01):
    """Arrays whose sizes all agree with this table of layers."""
    depths = [1, *(channels for channels, *_ in layers)]
    count = sum(c * k * k * depth for (c, k, *_), depth in zip(layers, depths, strict=False))
    return {
        f"{name}.layers": np.array(layers, np.int32),
        f"{name}.weights": np.resize(np.array([3, -1, 2, -4, 1], np.int8), count),
        f"{name}.scales": np.full((sum(depths[1:]) // 16, 48), gain, np.float32),
    }


def at(parts, path):
    return at(parts[path[0]], path[1:]) if path else parts


GONE = ...


def with_value(parts, path, value):
    """A copy with `value` at `path`, or with nothing there for `GONE`."""
    if not path:
        return value
    copy = parts.copy()
    if value is GONE and len(path) == 1:
        del copy[path[0]]
    else:
        copy[path[0]] = with_value(parts[path[0]] if path[1:] else None, path[1:], value)
    return copy
