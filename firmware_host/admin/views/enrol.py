"""Enrolling someone, at a camera or from photos."""

import json
from collections.abc import Iterable, Iterator
from http import HTTPStatus

from edge import limits
from edge.errors import AdminError
from edge.gallery.names import clean_name, printable
from edge.results import Reason
from firmware_host.admin.handler import Handler, RefusedError, sentence
from firmware_host.formats.previews import shrunk
from firmware_host.sources.frame import Pixels
from firmware_host.sources.photos import decode_photo

# What the person is asked, and for how many seconds.
STEPS = (
    ("Look at the camera", 2.0),
    ("Turn slowly a little to the left", 2.0),
    ("Now slowly a little to the right", 3.0),
    ("Look at the camera again", 1.0),
)
_MOST_SIDE = 1280  # A face of a thirtieth of that is still large enough.
_FRAME_GAP_S = 0.12  # Closer frames add no view, and would take time from the door.


class Enrolling(Handler):
    is_heavy = True

    async def enrol(self, frames: Iterable[Pixels], face: int | None = None) -> str:
        name, recognizer = clean_name(self.field("name")), self.service.recognizer
        result = await self.work(lambda: recognizer.enroll(name, self._wanted(frames), face=face))
        if not result.enrolled:
            hint = self.hint_for_several() if result.reason == Reason.SEVERAL_FACES else ""
            words = f"Not enrolled: {sentence(result.message)}", *result.advice, hint
            raise RefusedError(HTTPStatus.UNPROCESSABLE_ENTITY, " ".join(words))
        entry = self.gallery.roster().find(name)
        notices = [f"{name} is enrolled: {result.message}.", *result.advice]
        if result.resembles:
            notices.append(f"Take care: {name} looks like {result.resembles}, who is enrolled too.")
        if entry.rights.schedule is None:
            notices.append("A door stays shut for them until you choose when they may enter.")
        self.tell(*notices)
        return f"/people/{entry.id}"

    def hint_for_several(self) -> str:
        return "Only one person should be in view."

    def _wanted(self, frames: Iterable[Pixels]) -> Iterator[Pixels]:
        for frame in frames:
            if self.is_abandoned:
                raise AdminError("the page was closed, so nobody is enrolled")
            yield frame


class FromCamera(Enrolling):
    def get(self) -> None:
        cameras = list(self.service.settings.cameras)
        self.show("enrol.html", cameras=cameras, name=self.query("name"), steps=json.dumps(STEPS))

    async def submit(self) -> str:
        if (camera := self.field("camera")) not in self.service.settings.cameras:
            raise AdminError("the box has no such camera; reload the page")
        return await self.enrol(self._frames(camera))

    def _frames(self, camera: str) -> Iterator[Pixels]:
        due_s = 0.0
        for frame in self.service.frames(camera, sum(seconds for _, seconds in STEPS)):
            if frame.captured_s >= due_s:
                due_s = frame.captured_s + _FRAME_GAP_S
                yield frame.image


class FromPhotos(Enrolling):
    """Photo N has the fields `fileN` and `sizeN`, and the photos are attached in order."""

    most_body_bytes = limits.MAX_UPLOAD_BYTES + limits.MAX_FORM_BYTES

    async def submit(self) -> str:
        count = self.number(self.field("files"), "the number of photos")
        if not 1 <= count <= limits.MAX_UPLOAD_PHOTOS:
            raise AdminError(f"choose from 1 to {limits.MAX_UPLOAD_PHOTOS} photos")
        labels = [printable(self.field(f"file{at}")[:80]) for at in range(count)]
        sizes = [self.number(self.field(f"size{at}"), "a size") for at in range(count)]
        if sum(sizes) != len(self.attached):
            raise AdminError("the photos did not arrive whole; send them again")
        face = self.number(text, "the face's place") if (text := self.field("face")) else None
        return await self.enrol(self._photos(labels, sizes), face)

    def hint_for_several(self) -> str:
        return "Say which face is meant, counting from the left."

    def _photos(self, labels: list[str], sizes: list[int]) -> Iterator[Pixels]:
        start = 0
        for label, size in zip(labels, sizes, strict=True):
            data = bytes(self.attached[start : start + size])
            yield shrunk(
                decode_photo(data, label, most_pixels=limits.MAX_UPLOAD_PIXELS), _MOST_SIDE
            )
            start += size
