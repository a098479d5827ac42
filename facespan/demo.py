"""The demo's cast and scenes, and how one is played to a controller."""

import time
from typing import NamedTuple

from edge import limits
from edge.synthetic.clips import arriving
from edge.synthetic.people import DISTINCT
from facespan.recognizer import Recognizer
from firmware_host.links.codec import Message
from firmware_host.links.simulator import SimulatedController
from firmware_host.sources.frame import Frame, Frames
from firmware_host.watch.reporting import SerialReporter

FPS = 12
RESIDENTS = {"Ada": DISTINCT[0], "Ben": DISTINCT[1], "Chloe": DISTINCT[5]}
STRANGER, GUEST = DISTINCT[7], DISTINCT[3]


class Scene(NamedTuple):
    title: str
    seeds: tuple[int, ...]
    light: float
    expected: tuple[str | None, ...]  # The name due to each face, or None.
    removed: str | None = None  # Erased from the gallery beforehand.

    def frames(self) -> Frames:
        for number, image in enumerate(arriving(self.seeds, self.light)):
            yield Frame(image, number / FPS)

    def went_right(self, names: list[str | None]) -> bool:
        return sorted(names, key=str) == sorted(self.expected, key=str)


SCENES = (
    Scene("Ada comes home, with the light on one side", (RESIDENTS["Ada"],), -0.7, ("Ada",)),
    Scene("A stranger comes to the door", (STRANGER,), 0.0, (None,)),
    Scene("Chloe brings a guest", (RESIDENTS["Chloe"], GUEST), 0.5, ("Chloe", None)),
    Scene("Ben comes home", (RESIDENTS["Ben"],), 0.6, ("Ben",)),
    Scene("Ben is removed, and comes back", (RESIDENTS["Ben"],), 0.6, (None,), removed="Ben"),
)


def play(
    scene: Scene, recognizer: Recognizer, reporter: SerialReporter, controller: SimulatedController
) -> list[Message]:
    """What reaches the controller. Frames wait their turn, so a slow machine misses none."""
    if scene.removed:
        recognizer.remove(scene.removed)
    recognizer.end_tracks()
    seen, heard = set[int](), list[Message]()
    for frame in scene.frames():
        tracks = recognizer.process(frame.image, frame.captured_s, camera="1")
        reporter.see(tracks, time.monotonic())
        seen.update(track.id for track in tracks)
    reporter.see_off(time.monotonic(), everyone=True)
    while sum(message.kind == "GONE" for message in heard) < len(seen):
        if not (news := controller.receive(2 * limits.MAX_RESULT_AGE_S)):
            break
        heard += news
    return heard


def names_in(messages: list[Message]) -> list[str | None]:
    """Every name that each track was given, even for a moment, or None for a track with none."""
    names: dict[str, set[str]] = {}
    for message in messages:
        if message.kind == "FACE":
            _camera, track, _reason, _score, name = message.fields
            names.setdefault(track, set()).update([name] if name else [])
    named = [name for given in names.values() for name in sorted(given)]
    return [*named, *(None for given in names.values() if not given)]
