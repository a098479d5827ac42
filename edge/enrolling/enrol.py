"""Adds one take to the gallery, or says why not."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from edge.deciding.snapshot import Snapshot
from edge.door.rights import NO_RIGHTS
from edge.enrolling.crops import face_in, view_of
from edge.enrolling.subject import Candidate, RefusalError
from edge.errors import DoorRightsError, FacespanError
from edge.gallery.gallery import Gallery
from edge.gallery.records import Crop
from edge.model import Model
from edge.planning.enrolled import poses_in, poses_key
from edge.planning.hints import REMEDIES
from edge.results import Enrolment, Reason

VIEWS_A_TAKE, VIEWS_A_PERSON = 16, 48
ADVISED_VIEWS = 3
SAME_VIEW = 0.99
SIDE_TURN = 0.12  # About 15 degrees.
COMPLAINTS = {
    Reason.TOO_SMALL: "the face is too small",
    Reason.CUT_OFF: "the face is cut by the edge of the picture",
    Reason.TOO_DARK: "the face is too dark",
    Reason.TOO_BRIGHT: "the face is washed out",
    Reason.BLURRED: "the face is blurred",
    Reason.TURNED_AWAY: "the face is turned away",
}


def enrol(
    model: Model,
    gallery: Gallery,
    snapshot: Callable[[], Snapshot],
    name: str,
    find_subject: Callable[[], list[Candidate]],
    *,
    spare_rights: bool = False,
) -> Enrolment:
    """`snapshot` is asked after `find_subject`, since reading frames can take long.

    With `spare_rights`, nobody who has door rights gains a face or a double.
    """
    try:
        subject = find_subject()
        faults = Counter(candidate.fault for candidate in subject if candidate.fault)
        if not (good := [candidate for candidate in subject if candidate.fault is None]):
            fault = faults.most_common(1)[0][0]
            raise RefusalError(fault, COMPLAINTS[fault])
        enrolled = snapshot()
        known = next((person for person in enrolled.people if person.name == name), None)
        chosen = _varied(good)
        vectors = np.array([candidate.view.vector for candidate in chosen])
        reference = model.method.reference(vectors)
        if known and not enrolled.supports(known.id, reference):
            message = f"this is not clearly {name}'s face; use another name, or remove that one"
            raise RefusalError(Reason.DIFFERENT_PERSON, message)
        if spare_rights:
            _require_no_double(gallery, enrolled, reference)
        if not known:
            _require_no_respelling(name, enrolled, reference)
        earlier = gallery.crops(known.id) if known else []
        dropped = _surplus(earlier, VIEWS_A_PERSON - len(chosen))
        crops = [candidate.crop for candidate in chosen]
        kept = [crop for crop in earlier if crop.id not in dropped]
        cache = {
            model.cache_key: np.vstack([*(view_of(model, crop).vector for crop in kept), vectors]),
            poses_key(): poses_in(kept + crops),
        }
        gallery.add_take(
            name,
            crops,
            drop=dropped,
            spare_rights=spare_rights,
            cache=cache,
            checked_id=known.id if known else 0,
        )
    except (RefusalError, DoorRightsError) as refusal:
        return refused(name, refusal)

    twin = enrolled.someone_else(reference, known)
    advice = _advice(kept + crops, faults, len(good))
    message = f"kept {len(chosen)} of {len(subject)} views"
    return Enrolment(
        name, True, Reason.ENROLLED.value, message, advice, len(chosen), twin.name if twin else None
    )


def refused(name: str, refusal: RefusalError | FacespanError) -> Enrolment:
    if isinstance(refusal, RefusalError):
        reason = refusal.reason
    else:
        reason = Reason.DOOR_RIGHTS if isinstance(refusal, DoorRightsError) else Reason.NOT_STORED
    advice = (REMEDIES[reason].prompt,) if reason in REMEDIES else ()
    return Enrolment(name, False, reason.value, str(refusal), advice)


def _require_no_double(gallery: Gallery, enrolled: Snapshot, reference: np.ndarray) -> None:
    """A second name for someone's face would make them ambiguous at their door."""
    entries = gallery.roster().entries
    for person in enrolled.resembled(reference):
        if person.id in entries and entries[person.id].rights != NO_RIGHTS:
            raise DoorRightsError("this face is like that of someone who has door rights")


def _require_no_respelling(name: str, enrolled: Snapshot, reference: np.ndarray) -> None:
    """One face as both "Ada" and "ada" is a slip of the shift key, and would get neither name."""
    for person in enrolled.resembled(reference):
        if person.name.casefold() == name.casefold():
            message = f"this face is enrolled as {person.name}; type it that way to add a take"
            raise RefusalError(Reason.AMBIGUOUS, message)


def _varied(candidates: list[Candidate]) -> list[Candidate]:
    """The most typical view, then each time the one least like those taken."""
    signatures = np.array([candidate.view.signature for candidate in candidates])
    typical = signatures @ signatures.mean(axis=0)
    taken = [int(np.argmax(typical))]
    # The oddest views of a long take are blinks and smears, not poses.
    odd = typical < np.quantile(typical, 0.1) if len(candidates) > VIEWS_A_TAKE else False
    while len(taken) < VIEWS_A_TAKE:
        nearest = np.where(odd, 1, (signatures @ signatures[taken].T).max(axis=1))
        if nearest.min() > SAME_VIEW:
            break
        taken.append(int(np.argmin(nearest)))
    return [candidates[at] for at in sorted(taken)]


def _surplus(crops: Sequence[Crop], room: int) -> set[int]:
    """The crops to let go, always from the fullest take, so that every day stays represented."""
    kept = list(crops)
    while len(kept) > room:
        fullest = Counter(crop.take for crop in kept).most_common(1)[0][0]
        take = [crop for crop in kept if crop.take == fullest]
        kept.remove(take[len(take) // 2])
    return {crop.id for crop in crops} - {crop.id for crop in kept}


def _advice(crops: Sequence[Crop], faults: Counter[Reason], good: int) -> tuple[str, ...]:
    advice = [
        f"In {count} of the pictures {COMPLAINTS[fault]}. {REMEDIES[fault].prompt}"
        for fault, count in faults.most_common(1)
        if count > good / 2
    ]
    if len(crops) < ADVISED_VIEWS:
        advice.append(f"Add more views: {ADVISED_VIEWS} or more different ones are best.")
    turns = [face_in(crop).turn.real for crop in crops]
    for side, turn in ("left", -min(turns)), ("right", max(turns)):
        if turn < SIDE_TURN:
            advice.append(f"Add a view with the head turned a little to the picture's {side}.")
    return tuple(advice)
