"""Who, of everyone in the picture, means to enter."""

from edge.door.settings import DoorSettings
from edge.tracking.tracker import Scene
from edge.tracking.visit import Visit

FACING = 0.15  # Face.turn, about 20 degrees.
ABREAST = 0.85  # A face this share of the nearest one's width may be as near.
LEEWAY = 0.8  # A turning face measures narrower.


def nearest_at_door(scene: Scene, settings: DoorSettings, engaged_id: int | None) -> Visit | None:
    """The nearest face of all, if it is in the zone and close. A newcomer must face the camera."""
    if not scene.visits:
        return None
    # The engaged face keeps its place until another is clearly nearer.
    visit = max(
        scene.visits,
        key=lambda each: each.face.placement.width / (ABREAST if each.id == engaged_id else 1),
    )
    placement, picture, engaged = visit.face.placement, scene.picture, visit.id == engaged_id
    left, top, right, bottom = settings.zone
    x, y = placement.centre.real / picture.width, placement.centre.imag / picture.height
    least = settings.least_width * min(picture.width, picture.height) * (LEEWAY if engaged else 1)
    in_place = left <= x <= right and top <= y <= bottom and placement.width >= least
    return visit if in_place and (engaged or faces_camera(visit)) else None


def faces_camera(visit: Visit) -> bool:
    return abs(visit.face.turn.real) <= FACING


def is_crowded(scene: Scene, nearest: Visit) -> bool:
    least = ABREAST * nearest.face.placement.width
    return any(other.face.placement.width > least for other in scene.visits if other is not nearest)
