"""From one camera's scenes to targets and events."""

from edge.camera import Camera
from edge.planning.hints import REMEDIES
from edge.planning.pose import pose_of
from edge.robot.attention import Attention
from edge.robot.geometry import place_of
from edge.robot.presence import Presence
from edge.robot.reports import Event, Target
from edge.tracking.tracker import Scene


class Lookout:
    def __init__(self, name: str) -> None:
        self.presence = Presence()
        self._name, self._attention = name, Attention()

    def see(
        self, scene: Scene, camera: Camera, captured_s: float
    ) -> tuple[list[Target], list[Event]]:
        poses = [pose_of(scene.picture, visit.face) for visit in scene.visits]
        places = {
            visit.id: place_of(camera, scene.picture, visit.face, pose)
            for visit, pose in zip(scene.visits, poses, strict=True)
        }
        distances_m = {track_id: place.distance_m for track_id, place in places.items()}
        primary = self._attention.primary(distances_m, captured_s)
        targets, events = [], self.presence.departures(captured_s, own_frame=True)
        for visit, pose in zip(scene.visits, poses, strict=True):
            track, hint = visit.track(self._name), REMEDIES.get(visit.verdict.reason)
            person = visit.verdict.person if track.name else None
            events += self.presence.see(track, person, captured_s)
            targets.append(
                Target(
                    **vars(track),
                    **places[visit.id]._asdict(),
                    **pose._asdict(),
                    primary=visit.id == primary,
                    hint=hint and hint.value,
                    points=tuple((at.real, at.imag) for at in visit.face.points[:5].tolist()),
                )
            )
        return targets, events
