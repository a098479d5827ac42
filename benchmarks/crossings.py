"""Names and track ids while people cross, hide each other, and the camera swings.

python -m benchmarks.crossings DATA [--clips N]
"""

import argparse
import math
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

import facespan
from benchmarks.data import frames_of, people_of, takes_of
from edge.finding.face import CENTRE, WIDTH, Placement, as_complex
from edge.finding.finder import Finder
from edge.liveness.crops import places_of
from edge.packs.pack import Pack
from edge.picture import Picture
from edge.synthetic.camera import smooth_noise
from facespan.bench.timing import heading, line

SIZE, SECONDS = (640, 480), 3.0
SIDE = 200
BUST = Placement.square(56 + 76j, SIDE, SIDE)  # In the template's pixels.
_AT = places_of(BUST, SIDE)
_HEAD = np.hypot((_AT.real - 56) / 52, (_AT.imag - 56) / 72) < 1
OUTLINE = (255 * (_HEAD | (np.abs(_AT.real - 56) < 1.6 * (_AT.imag - 100)))).astype(np.uint8)
KINDS = ("cross", "linger", "turn back", "pillar", "pan", "shake", "crowd")
PLAIN_SHARE, LEAST_SHARE = 0.9, 0.1  # Of a face's middle, that is not covered.


class Actor(NamedTuple):
    name: str | None  # None for a stranger.
    busts: list[np.ndarray]


class Shot(NamedTuple):
    frame: np.ndarray
    captured_s: float
    places: list[Placement]
    owners: np.ndarray  # For each pixel, the number of the actor in front, or -1.


def actor_of(finder: Finder, name: str | None, frames: Sequence[np.ndarray]) -> Actor:
    """Head and shoulders from each frame, to be played to and fro."""
    busts = []
    for picture in map(Picture, frames):
        for face in finder.search(picture)[:1]:
            busts.append(np.empty((SIDE, SIDE), np.uint8))
            picture.cut(BUST.within(face.placement), busts[-1])
    return Actor(name, busts + busts[-2:0:-1])


def _routes(kind: str, count: int, times: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(actors, frames) places in the room."""
    progress = times / SECONDS
    if kind == "crowd":  # Two rows that pass each other, the nearer one's heads a little lower.
        starts = [
            complex(80 + 150 * (n // 2) + rng.uniform(-15, 15), 190 + rng.uniform(20, 70) * (n % 2))
            for n in range(count)
        ]
        swing = rng.uniform(50, 90) * np.cos(2 * math.pi * progress)
        return np.array([start + swing * (-1) ** n for n, start in enumerate(starts)])
    apart = {
        "linger": np.interp(progress, [0, 0.35, 0.65, 1], [1, 0, 0, -1]),
        "turn back": np.abs(1 - 2 * progress),
        "pan": np.full_like(progress, 0.5),
    }.get(kind, 1 - 2 * progress)
    reaches = [-rng.uniform(120, 230), rng.uniform(120, 230)]
    middles = [complex(320 + rng.normal(0, 10), 220 + rng.normal(0, 14)) for _ in reaches]
    return np.array([m + reach * apart for m, reach in zip(middles, reaches, strict=True)])


def _camera(kind: str, times: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """How far the picture is shifted. A pan reaches 600 to 1,500 pixels a second."""
    if kind == "pan":
        ends = np.cumsum([0.5, *rng.uniform(0.2, 0.5, 6)])
        return np.array(np.interp(times, ends, [0, 150, -150, -150, 150, 150, -150]), complex)
    return as_complex(rng.normal(0, 14 if kind == "shake" else 0, (len(times), 2)))


def clip(kind: str, actors: Sequence[Actor], rng: np.random.Generator) -> Iterator[Shot]:
    """Later actors walk in front. The shutter is open for 1/100 s."""
    fps = int(rng.choice([10, 15, 30]))
    times = np.arange(int(SECONDS * fps)) / fps
    routes, shifts = _routes(kind, len(actors), times, rng), _camera(kind, times, rng)
    widths = np.sort(rng.uniform(*((44, 70) if kind == "crowd" else (50, 110)), len(actors)))
    room = 128 + 30 * smooth_noise(rng, 12, 1000) + 12 * smooth_noise(rng, 60, 1000)
    room = room.clip(0, 255).astype(np.uint8)
    noise = rng.normal(8, 2, (SIZE[1] + 50, SIZE[0])).clip(0).astype(np.uint8)
    for number, shift in enumerate(shifts.tolist()):
        frame = cv2.getRectSubPix(room, SIZE, (500 - shift.real, 500 - shift.imag))
        owners, places = np.full(frame.shape, -1, np.int8), []
        for who, (actor, width) in enumerate(zip(actors, widths / WIDTH, strict=True)):
            places.append(Placement(width, routes[who, number] + shift - width * CENTRE))
            bust = cv2.GaussianBlur(actor.busts[number % len(actor.busts)], (3, 3), 0.35 / width)
            matrix = BUST.within(places[-1]).matrix()
            covered = cv2.warpAffine(OUTLINE, matrix, SIZE, flags=cv2.INTER_NEAREST)
            cv2.copyTo(cv2.warpAffine(bust, matrix, SIZE), covered, frame)
            np.putmask(owners, covered > 0, who)
        if kind == "pillar":
            frame[:, 250:390], owners[:, 250:390] = 70, -1
        smear = (shift - shifts[max(number - 1, 0)]) * fps / 100
        frame = cv2.blur(frame, (1 + round(abs(smear.real)), 1 + round(abs(smear.imag))))
        frame = cv2.add(frame, noise[rng.integers(50) :][: SIZE[1]])
        yield Shot(frame, float(times[number]), places, owners)


def _share(shot: Shot, who: int) -> float:
    centre, reach = shot.places[who].centre, 0.3 * shot.places[who].width
    rows, columns = (
        slice(max(int(at - reach), 0), max(int(at + reach), 0)) for at in (centre.imag, centre.real)
    )
    return np.count_nonzero(shot.owners[rows, columns] == who) / (2 * reach) ** 2


def follow(
    box: facespan.Recognizer, actors: Sequence[Actor], shots: Iterator[Shot]
) -> Counter[str]:
    """A name is wrong unless, of the faces that show at all, its box is closest to that one."""
    counts, ids, holders = Counter[str](), dict[int, int](), dict[int, int]()
    box.end_tracks()
    for shot in shots:
        shares = [_share(shot, who) for who in range(len(actors))]
        plain = {who for who, share in enumerate(shares) if share >= PLAIN_SHARE}
        counts["faces"] += len(plain)
        counts["enrolled faces"] += sum(actors[who].name is not None for who in plain)
        for track in box.process(shot.frame, shot.captured_s):
            x, y, width, height = track.box
            gaps = [abs(p.centre - complex(x + width / 2, y + height / 2)) for p in shot.places]
            on = [n for n in np.argsort(gaps) if gaps[n] < width / 2 and shares[n] >= LEAST_SHARE]
            counts["wrong names"] += track.name not in (None, actors[on[0]].name if on else None)
            if (who := int(np.argmin(gaps))) in plain and gaps[who] < width / 4:
                counts["tracked"] += 1
                counts["named"] += track.name is not None
                counts["id switches"] += ids.get(who, track.id) != track.id
                counts["ids passed on"] += holders.get(track.id, who) != who
                ids[who], holders[track.id] = track.id, who
    return counts


def play(box: facespan.Recognizer, cast: Sequence[Actor], kind: str, seed: int) -> Counter[str]:
    rng = np.random.default_rng([KINDS.index(kind), seed])
    actors = [cast[n] for n in rng.permutation(len(cast))[: 8 if kind == "crowd" else 2]]
    return follow(box, actors, clip(kind, actors, rng))


def essex_cast(box: facespan.Recognizer, data: Path, people: int) -> list[Actor]:
    """People of one camera and backdrop. Every other one is enrolled, from frames not played."""
    finder, cast = Finder(Pack.load()), []
    for number, person in enumerate(people_of(data / "essex")[:people]):
        first, second = takes_of(person)
        known = number % 2 == 0 and box.enroll(person.name, frames_of(first)).enrolled
        cast.append(actor_of(finder, person.name if known else None, frames_of(second)))
    return [actor for actor in cast if actor.busts]


def main(data: Path, clips: int) -> None:
    print(heading("Clips", "Wrong names", "Id switches", "Ids passed on", "Tracked", "Named"))
    with tempfile.TemporaryDirectory() as home, facespan.Recognizer(home) as box:
        cast = essex_cast(box, data, 100)
        for kind in KINDS:
            counts = sum((play(box, cast, kind, seed) for seed in range(clips)), Counter[str]())
            errors = (counts[key] for key in ("wrong names", "id switches", "ids passed on"))
            tracked = f"{counts['tracked']} of {counts['faces']}"
            named = f"{counts['named']} of {counts['enrolled faces']}"
            print(line(f"{clips} {kind}", *errors, tracked, named), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the measurement sets (docs/accuracy.md)")
    parser.add_argument("--clips", type=int, default=30, help="of each kind")
    main(**vars(parser.parse_args()))
