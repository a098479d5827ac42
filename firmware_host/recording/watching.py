"""Watch mode with `--record` or `--show`."""

from contextlib import ExitStack

from edge.results import Track
from firmware_host.recording.tape import Tape
from firmware_host.recording.video import marks_in
from firmware_host.sources.frame import Frame
from firmware_host.watch.mode import WatchMode


class TapedWatchMode(WatchMode):
    parallel = False  # or track ids would depend on which camera's thread came first

    def open(self, stack: ExitStack) -> None:
        super().open(stack)
        self._tape = Tape(self.service, stack)

    def look(self, camera: str, frame: Frame) -> list[Track]:
        self._tape.before_frame()
        return super().look(camera, frame)

    def act(self, camera: str, frame: Frame, tracks: list[Track]) -> None:
        super().act(camera, frame, tracks)
        self._tape.frame(camera, frame, marks_in(self.scenes[camera], tracks))

    def tick(self, now_s: float) -> None:
        super().tick(now_s)
        self._tape.tick(now_s)
