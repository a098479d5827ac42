"""From one camera's scenes to targets and events."""

from dataclasses import replace

from edge.camera import Camera
from edge.planning.pose import pose_of
from edge.robot.attention import Attention
from edge.robot.geometry import place_of
from edge.robot.learning import Learning
from edge.robot.presence import Presence
from edge.robot.reports import Event, Target
from edge.tracking.tracker import Scene


class Targets:
    def __init__(self, camera_name: str, camera: Camera, learning: Learning) -> None:
        self.presence = Presence()
        self._camera_name, self._camera, self._learning = camera_name, camera, learning
        self._attention = Attention()

    def see(self, scene: Scene, captured_s: float) -> tuple[list[Target], list[Event]]:
        picture = scene.picture
        poses = {visit: pose_of(picture, visit.face) for visit in scene.visits}
        places = {
            visit.id: place_of(self._camera, picture, visit.face, pose)
            for visit, pose in poses.items()
        }
        distances_m = {track_id: place.distance_m for track_id, place in places.items()}
        primary = self._attention.primary(distances_m, captured_s)
        targets, events = [], self.presence.departures(captured_s, own_frame=True)
        for visit, pose in poses.items():
            track, album = visit.track(self._camera_name), self._learning.gathering(visit.id)
            events += self.presence.see(track, visit, captured_s)
            hint = visit.hint if album is None else album.hint(picture, visit.face, pose)
            targets.append(
                Target(
                    **vars(replace(track, prompt=hint.prompt if hint else None)),
                    **places[visit.id]._asdict(),
                    **pose.in_picture(visit.face)._asdict(),
                    primary=visit.id == primary,
                    hint=hint.value if hint else None,
                    points=tuple((at.real, at.imag) for at in visit.face.points[:5].tolist()),
                )
            )
        return targets, events
