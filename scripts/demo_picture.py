"""Draws docs/images/demo.png: synthetic people, marked with what the recogniser makes of them."""

from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image

from edge.synthetic.clips import posing
from edge.synthetic.scene import Figure, render
from facespan import Recognizer
from facespan.demo import FPS, GUEST, RESIDENTS

PICTURE = Path(__file__).parents[1] / "docs/images/demo.png"
SIZE = 720, 270
FIGURES = (
    Figure(RESIDENTS["Ben"], 130, 120, 100, turn_deg=12, roll_deg=-3, light=0.3, brightness=1.1),
    Figure(GUEST, 595, 128, 94, turn_deg=-12, roll_deg=2, light=0.3),
    Figure(RESIDENTS["Chloe"], 362, 124, 100, turn_deg=-4, light=0.3, brightness=1.2),
)
NAMED, UNNAMED, POINT, WHITE = (70, 140, 30), (30, 110, 215), (60, 255, 255), (255, 255, 255)
FONT = cv2.FONT_HERSHEY_SIMPLEX


def label(frame: np.ndarray, text: str, x: int, y: int, colour: tuple[int, int, int]) -> None:
    (width, height), _ = cv2.getTextSize(text, FONT, 0.5, 1)
    cv2.rectangle(frame, (x - 1, y), (x + width + 10, y + height + 10), colour, cv2.FILLED)
    cv2.putText(frame, text, (x + 5, y + height + 3), FONT, 0.5, WHITE, 1, cv2.LINE_AA)


def main() -> None:
    with TemporaryDirectory() as home, Recognizer(home) as recognizer:
        for name, seed in RESIDENTS.items():
            recognizer.enroll(name, posing(seed))
        for number in range(FPS):
            frame = render(FIGURES, SIZE, number)
            tracks = recognizer.process(frame, number / FPS)
        faces = recognizer.detect(frame)
    for track in tracks:
        (x, y, width, height), colour = map(round, track.box), NAMED if track.name else UNNAMED
        cv2.rectangle(frame, (x, y), (x + width, y + height), colour, 2)
        label(frame, f"{track.name or track.reason} {track.score:.2f}", x, y + height, colour)
    for face in faces:
        for x, y in [*face.pupils, *([] if face.nostrils is None else face.nostrils)]:
            cv2.circle(frame, (round(16 * x), round(16 * y)), 28, POINT, cv2.FILLED, cv2.LINE_AA, 4)
    label(frame, "synthetic faces", 1, SIZE[1] - 22, (60, 60, 60))
    PICTURE.parent.mkdir(exist_ok=True)
    Image.fromarray(frame[..., ::-1]).quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=4).save(
        PICTURE, optimize=True
    )


if __name__ == "__main__":
    main()
