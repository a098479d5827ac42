"""The CPU time of a frame and of a visit, beside YuNet + MobileFaceNet on the same frames.

python -m benchmarks.visits DATA MODELS
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

import facespan
from benchmarks.data import frames_of, people_of, takes_of
from training.data.teacher import Teacher

VISIT_FRAMES, FPS, PEOPLE, ROUNDS = 15, 15, 200, 5
Clip = list[np.ndarray]


def peer_frame(peer: Teacher, frame: np.ndarray, width: int, *, embed: bool = True) -> None:
    scale = frame.shape[1] / width
    small = cv2.resize(frame, None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_AREA)
    for face in peer.detect(small)[: int(embed)]:
        peer.embed(peer.align(frame, face[4:14].reshape(5, 2) * scale))


def cpu_ms(job: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    job(*arguments)
    return 1000 * (time.process_time() - start)


def report(work: str, ours: list[float], theirs: list[float]) -> None:
    (our_median, our_tail), (median, tail) = np.quantile([ours, theirs], [0.5, 0.99], axis=1).T
    cells = f"{our_median:.2f} / {our_tail:.2f}", f"{median:.2f} / {tail:.2f}"
    print(f"| {work} | {' | '.join(cells)} | {median / our_median:.1f}x |")


def enrol(box: facespan.Recognizer, data: Path) -> list[tuple[str, Clip]]:
    """Fill the gallery, and return 640x480 visits made of frames that were not enrolled."""
    visits = []
    for person in people_of(data / "nuaa_live"):
        first, *later = map(frames_of, takes_of(person))
        box.enroll(person.name, first[:30])
        for take in first[30:], *later:
            starts = range(0, len(take) - VISIT_FRAMES + 1, VISIT_FRAMES)
            visits += [(person.name, take[at : at + VISIT_FRAMES]) for at in starts]
    for person in people_of(data / "lfw_sets") + people_of(data / "essex"):
        if len(box.people()) < PEOPLE:
            box.enroll(person.name, frames_of(takes_of(person)[0]))
    return visits


def main(data: Path, models: Path) -> None:
    peer = Teacher(models)
    with tempfile.TemporaryDirectory() as home, facespan.Recognizer(home) as box:
        visits, named = enrol(box, data), []
        box.warm_up()

        def our_visit(name: str, clip: Clip) -> None:
            box.end_tracks()
            names = {t.name for n, frame in enumerate(clip) for t in box.process(frame, n / FPS)}
            named.append(names - {None} == {name})

        def peer_visit(clip: Clip, width: int, every: int) -> None:
            for number, frame in enumerate(clip):
                peer_frame(peer, frame, width, embed=number % every == 0)

        ours, usual, frugal, our_frames, peer_frames = [], [], [], [], []
        for name, clip in visits * ROUNDS:
            ours.append(cpu_ms(our_visit, name, clip))
            usual.append(cpu_ms(peer_visit, clip, 320, 1))
            frugal.append(cpu_ms(peer_visit, clip, 160, 5))
        for _, clip in visits:
            small = [cv2.resize(f, (320, 240), interpolation=cv2.INTER_AREA) for f in clip]
            box.end_tracks()
            box.process(small[0], 0)
            tracked = [cpu_ms(box.process, f, n / FPS) for n, f in enumerate(small[1:], 1)]
            our_frames.append(np.mean(tracked))
            peer_frames.append(np.mean([cpu_ms(peer_frame, peer, f, 320) for f in small[1:]]))

    print("| Work | Ours, ms (median / 99th) | Peer, ms | Ratio |\n|---|---|---|---|")
    report("A 320x240 frame with one tracked face", our_frames, peer_frames)
    report("A 15-frame 640x480 visit; peer at 320x240, every frame", ours, usual)
    report("The same; peer at 160x120, an embedding every fifth frame", ours, frugal)
    print(f"\nRight name in {sum(named) // ROUNDS} of {len(visits)} timed visits.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the measurement sets (docs/accuracy.md)")
    parser.add_argument("models", type=Path, help="holds yunet_n.onnx and mobilefacenet.onnx")
    main(**vars(parser.parse_args()))
