from firmware_host.links.codec import Decoder, Message
from firmware_host.robot.robot import Robot
from firmware_host.sources.frame import Frame


class Bench:
    """A robot on the real recogniser, whose time is the test's. `news` is all that it has told."""

    def __init__(self, recognizer, report_hz=20):
        self.news, self.now_s, self._sequence = [], 0.0, 0
        head = recognizer.head(clock=lambda: self.now_s + 0.03, in_background=False)
        self.robot = Robot(head, report_hz, self.news.extend)

    def show(self, frames, fps=10):
        start = len(self.news)
        for image in frames:
            self.now_s += 1 / fps
            self.robot.see("1", Frame(image, self.now_s))
        return self.news[start:]

    def wait(self, seconds):
        start, self.now_s = len(self.news), self.now_s + seconds
        self.robot.tick(self.now_s)
        return self.news[start:]

    def ask(self, kind, *fields, sequence=None):
        """The news that a command causes at once, which ends with its reply."""
        start, self._sequence = len(self.news), self._sequence + 1
        sequence = self._sequence if sequence is None else sequence
        self.robot.obey(Message(kind, sequence, tuple(map(str, fields))), self.now_s)
        return self.news[start:]

    def result(self, *words, **options):
        return self.ask(*words, **options)[-1]["result"]


def of_kind(news, *events):
    return [item for item in news if item["event"] in events]


def drained(outbox, now_s=0.0):
    return Decoder().feed(b"".join(iter(lambda: outbox.next_line(now_s), b"")))
