"""A synthetic visitor who looks left and right and then leaves, as numbered JPEGs."""

import math
import sys
from pathlib import Path

import cv2

from edge.synthetic.people import DISTINCT
from edge.synthetic.scene import Figure, render

FPS = 7.5  # the virtual camera shows each picture for four of its 30 frames a second
PICTURES_A_SWING = 12


def film(folder, size=(640, 480), present_s=6.4, absent_s=2.8):
    folder.mkdir(parents=True, exist_ok=True)
    width, height = size
    turns = (28 * math.sin(math.tau * n / PICTURES_A_SWING) for n in range(PICTURES_A_SWING))
    place = {"x": width / 2, "y": 0.45 * height, "width": 0.3 * height}
    swing = [render([Figure(DISTINCT[0], turn_deg=turn, **place)], size, 0) for turn in turns]
    pictures = [swing[n % PICTURES_A_SWING] for n in range(round(present_s * FPS))]
    pictures += [render([], size, 0)] * round(absent_s * FPS)
    for number, picture in enumerate(pictures):
        cv2.imwrite(str(folder / f"{number:03}.jpg"), picture)
    return folder


if __name__ == "__main__":
    film(Path(sys.argv[1]))
