"""The CPU time of visits, crowds and empty scenes, beside YuNet + MobileFaceNet on the same frames.

python -m benchmarks.visits DATA MODELS
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

import facespan
from benchmarks.data import frames_of, people_of, takes_of
from benchmarks.table import Row, print_table
from facespan.bench.timing import cpu_ms, spread
from training.data.teacher import Teacher

VISIT_FRAMES, FPS, PEOPLE, ROUNDS = 15, 15, 200, 3
CROWDS, CROWD = 8, 8
EMPTY_FPS, EMPTY_FRAMES, SENSOR_NOISE = 30, 300, 4.0
Clip = list[np.ndarray]
Visits = list[tuple[str, Clip]]


def peer_frame(peer: Teacher, frame: np.ndarray, width: int, most_faces: int) -> None:
    """Detect at this width, and embed so many faces."""
    scale = frame.shape[1] / width
    small = cv2.resize(frame, None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_AREA)
    faces = peer.detect(small)
    for face in faces[:most_faces]:
        peer.embed(peer.align(frame, face[4:14].reshape(5, 2) * scale))


def peer_visit(peer: Teacher, clip: Clip, width: int, every: int) -> None:
    for number, frame in enumerate(clip):
        peer_frame(peer, frame, width, number % every == 0)


def our_frame(
    box: facespan.Recognizer, frame: np.ndarray, number: int, tracks: list[facespan.Track]
) -> float:
    return cpu_ms(lambda: tracks.extend(box.process(frame, number / FPS)))


def our_visit(box: facespan.Recognizer, clip: Clip) -> tuple[float, set[str | None]]:
    """The time in ms, and every name that was given."""
    tracks: list[facespan.Track] = []
    box.end_tracks()
    took_ms = sum(our_frame(box, frame, n, tracks) for n, frame in enumerate(clip))
    return took_ms, {track.name for track in tracks} - {None}


def enrol(box: facespan.Recognizer, data: Path) -> Visits:
    """Fill the gallery, and return 640x480 visits made of frames that were not enrolled."""
    visits = []
    for person in people_of(data / "nuaa_live"):
        first, *later = map(frames_of, takes_of(person))
        box.enroll(person.name, first[:30])
        for take in first[30:], *later:
            starts = range(0, len(take) - VISIT_FRAMES + 1, VISIT_FRAMES)
            visits += [(person.name, take[at : at + VISIT_FRAMES]) for at in starts]
    for person in people_of(data / "essex")[: CROWDS * CROWD] + people_of(data / "lfw_sets"):
        if len(box.people()) < PEOPLE:
            box.enroll(person.name, frames_of(takes_of(person)[0]))
    return visits


def visit_rows(
    plain: facespan.Recognizer, checking: facespan.Recognizer, peer: Teacher, visits: Visits
) -> Iterator[Row | str]:
    ours, live, usual, frugal = (list[float]() for _ in range(4))
    right, wrong = {plain: 0, checking: 0}, 0
    for name, clip in visits * ROUNDS:
        for box, times_ms in (plain, ours), (checking, live):
            took_ms, names = our_visit(box, clip)
            times_ms.append(took_ms)
            right[box], wrong = right[box] + (name in names), wrong + len(names - {name})
        usual.append(cpu_ms(peer_visit, peer, clip, 320, 1))
        frugal.append(cpu_ms(peer_visit, peer, clip, 160, 5))
    every_frame = "The peer on every frame, YuNet at 320x240"
    yield Row("A 15-frame visit, from an empty scene to the name", every_frame, ours, usual, 8)
    yield Row("The same", "YuNet at 160x120, an embedding every fifth frame", ours, frugal, 2)
    yield Row("The same with passive liveness", every_frame, live, usual, 5)
    yield (
        f"Of {len(visits)} timed NUAA visits, {right[plain] // ROUNDS} got the right name "
        f"({right[checking] // ROUNDS} with liveness), and {wrong // ROUNDS} a wrong one."
    )


def _side_by_side(takes: list[Clip]) -> Clip:
    """Up to eight Essex sittings in one 640x480 picture, played to and fro."""
    frames = []
    for shots in zip(*takes, strict=False):
        frames.append(np.full((480, 640, 3), 128, np.uint8))
        for place, shot in enumerate(shots):
            top, left = 40 + 220 * (place // 4), 160 * (place % 4)
            frames[-1][top : top + 178, left : left + 160] = cv2.resize(shot, (160, 178))
    return frames + frames[-2:0:-1]


def crowd_rows(box: facespan.Recognizer, peer: Teacher, data: Path) -> Iterator[Row | str]:
    people, ours, theirs = people_of(data / "essex"), [], []
    faces = tracked = right = 0
    for start in range(0, CROWDS * CROWD, CROWD):
        crowd = people[start : start + CROWD]
        takes, played = [frames_of(takes_of(person)[1]) for person in crowd], list[facespan.Track]()
        box.end_tracks()
        for number, frame in enumerate(_side_by_side(takes)):
            ours.append(our_frame(box, frame, number, played))
            faces += CROWD
        theirs += [cpu_ms(peer_frame, peer, frame, 320, 2) for frame in _side_by_side(takes[:2])]
        tracked += len(played)
        for track in played:
            x, y, width, height = track.box
            right += (
                track.name == crowd[int((x + width / 2) // 160 + (y + height / 2) // 240 * 4)].name
            )
    yield Row("A frame with eight tracked faces", "The peer with two faces", ours, theirs, 1)
    yield f"Of those {faces} faces, {tracked} were tracked and {right} rightly named."


def other_sizes(box: facespan.Recognizer, visits: Visits) -> Iterator[str]:
    def enlarged(frame: np.ndarray, width: int, height: int) -> np.ndarray:
        side = (width - height * 4 // 3) // 2
        larger = cv2.resize(frame, (width - 2 * side, height))
        return cv2.copyMakeBorder(larger, 0, 0, side, side, cv2.BORDER_REPLICATE)

    for size in (320, 240), (1920, 1080):
        took_ms = [our_visit(box, [enlarged(f, *size) for f in clip])[0] for _, clip in visits[::3]]
        yield f"A 15-frame visit at {size[0]}x{size[1]} takes {spread(took_ms)} ms."
    photos = (enlarged(clip[0], 8000, 6000) for _, clip in visits[::8])
    times_ms = [(our_visit(box, [photo])[0], cpu_ms(box.detect, photo)) for photo in photos]
    process_ms, detect_ms = np.median(times_ms, axis=0)
    yield f"48 megapixels take {process_ms:.0f} ms in `process`, and {detect_ms:.0f} in `detect`."


def empty_scene(box: facespan.Recognizer, data: Path) -> str:
    """The bare room of the walk-in video."""
    video = cv2.VideoCapture(str(data / "videos/one-by-one-person-detection.mp4"))
    room, rng = cv2.resize(video.read()[1], (640, 480)), np.random.default_rng(0)
    video.release()
    frames = [rng.normal(room, SENSOR_NOISE).clip(0, 255).astype(np.uint8) for _ in range(16)]
    box.end_tracks()
    took_ms = [cpu_ms(box.process, frames[n % 16], n / EMPTY_FPS) for n in range(EMPTY_FRAMES)]
    percent = np.mean(took_ms) * EMPTY_FPS / 10
    return f"An empty 640x480 scene with sensor noise takes {percent:.1f}% of a core at 30 fps."


def rows(data: Path, models: Path) -> Iterator[Row | str]:
    peer = Teacher(models)
    with tempfile.TemporaryDirectory() as home, facespan.Recognizer(home) as box:
        visits = enrol(box, data)
        with facespan.Recognizer(home, liveness=True) as checking:
            for each in box, checking:
                each.warm_up()
            yield from visit_rows(box, checking, peer, visits)
        yield from crowd_rows(box, peer, data)
        yield empty_scene(box, data)
        yield from other_sizes(box, visits)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the measurement sets (docs/accuracy.md)")
    parser.add_argument("models", type=Path, help="holds yunet_n.onnx and mobilefacenet.onnx")
    print_table(rows(**vars(parser.parse_args())))
