"""Decides whose face a pile of frames is about."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from edge.deciding.method import unit
from edge.enrolling.crops import crop_of, view_of
from edge.finding.face import Face
from edge.finding.pyramid import Pyramid
from edge.finding.scanner import MOST_PIXELS
from edge.gallery.records import Crop
from edge.model import Model, View
from edge.picture import Picture
from edge.quality import TO_ENROL, Glance
from edge.results import Reason

MOST_CANDIDATES = 600  # Past this, every other frame is let go, so memory stays bounded.
# Someone else in more than this share of the subject's frames might be the one meant.
RIVAL_SHARE = 2 / 3
ONE_SITTING = 0.8  # The usual cosine from a view to its closest other.
RIVAL_WIDTH = 0.6  # So might a face too poor to compare, from this share of the subject's width.


class RefusalError(Exception):
    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason


@dataclass(frozen=True, eq=False)
class Candidate:
    frame: int
    width: float
    crop: Crop
    view: View
    fault: Reason | None
    chosen: bool  # By the caller, from among several faces.


def candidates_in(
    model: Model, frames: Iterable[np.ndarray], choice: int | None
) -> list[Candidate]:
    """Every face, or only the `choice`-th from the left in frames that show several."""
    candidates, stride = list[Candidate](), 1
    for number, frame in enumerate(frames):
        if number % stride:
            continue
        picture = Picture(frame)
        faces = model.finder.search(picture)
        if not faces and not candidates:
            faces = _tiny_faces(model, picture)
        faces.sort(key=lambda face: face.placement.centre.real)
        if chosen := choice is not None and len(faces) > 1:
            faces = faces[(choice or 1) - 1 : choice]
        for face in faces:
            crop, fault = crop_of(picture, face), Glance(picture, face).fault(TO_ENROL)
            candidates.append(
                Candidate(number, face.placement.width, crop, view_of(model, crop), fault, chosen)
            )
        if len(candidates) > MOST_CANDIDATES:
            stride *= 2
            candidates = [candidate for candidate in candidates if candidate.frame % stride == 0]
    return candidates


def _tiny_faces(model: Model, picture: Picture) -> list[Face]:
    """Faces under the finder's usual size, so that they are refused as too small, not unseen."""
    if picture.width * picture.height > MOST_PIXELS:
        return []
    doubled = Pyramid(cv2.resize(picture.level(0), None, fx=2, fy=2))
    halve = Pyramid.placement_of(1).inverse()
    return [Face(halve.place(face.points), face.score) for face in model.finder.search(doubled)]


def _most_frequent(candidates: list[Candidate], same: float) -> list[Candidate]:
    """The candidates, one a frame at most, of the person who is in the most frames.

    If the caller chose any faces, it is one of those.
    """
    if not candidates:
        return []
    signatures = np.array([candidate.view.signature for candidate in candidates])
    starts = np.flatnonzero(np.diff([candidate.frame for candidate in candidates], prepend=-1))
    chosen = np.array([candidate.chosen for candidate in candidates])
    cosines = signatures @ signatures.T * (np.outer(chosen, chosen) if chosen.any() else 1)
    closest = np.maximum.reduceat(cosines, starts, axis=1)
    centre = signatures[np.argmax((closest * (closest >= same)).sum(axis=1))]
    for _ in range(3):
        cosines = signatures @ centre
        parts = np.split(cosines, starts[1:])
        best = starts + [np.argmax(part) for part in parts]
        members = best[cosines[best] >= same]
        centre = unit(signatures[members].sum(axis=0))
    return [candidates[at] for at in members]


def _is_one_sitting(candidates: list[Candidate]) -> bool:
    """One camera makes strangers look more alike, and one person far more, than odd photos do."""
    if len(candidates) < 2:
        return True
    signatures = np.array([candidate.view.signature for candidate in candidates])
    return bool(np.median(np.sort(signatures @ signatures.T)[:, -2]) > ONE_SITTING)


def subject_of(
    candidates: list[Candidate], model: Model, *, one_sitting: bool = False
) -> list[Candidate]:
    """The candidates of the one face that recurs. Raises RefusalError if there is none."""
    same = model.same if one_sitting or _is_one_sitting(candidates) else model.akin
    subject = _most_frequent(candidates, same)
    if not subject:
        raise RefusalError(Reason.NO_FACE, "no face was found")
    others = [candidate for candidate in candidates if candidate not in subject]
    width = float(np.median([candidate.width for candidate in subject]))
    # A distant bystander is not what anyone points a camera at.
    others = [
        other for other in others if other.fault is None or other.width >= RIVAL_WIDTH * width
    ]
    frames = {candidate.frame for candidate in subject}
    unclear = {other.frame for other in others if other.fault and other.frame in frames}
    beside = [other for other in others if other.fault is None or other.frame in frames]
    rival = _most_frequent(beside, same)
    apart = len(rival) == 1 and rival[0].frame not in frames
    if apart and rival[0].view.signature @ subject[0].view.signature >= model.alike:
        rival = []  # Probably the subject on a very different day: not kept, but no objection.
    if max(len(rival), len(unclear)) > RIVAL_SHARE * len(subject):
        most = max(Counter(candidate.frame for candidate in candidates).values())
        if most == 1:
            raise RefusalError(Reason.DIFFERENT_PERSON, "the pictures do not all show one person")
        raise RefusalError(
            Reason.SEVERAL_FACES, f"{most} faces show together, and none is clearly the one meant"
        )
    return subject
