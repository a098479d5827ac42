"""What a person can be asked to do."""

from enum import StrEnum

from edge.results import Reason


class Hint(StrEnum):
    """Stable words. Left and right are the person's own."""

    COME_CLOSER = "come_closer"
    STEP_BACK = "step_back"
    MOVE_LEFT = "move_left"
    MOVE_RIGHT = "move_right"
    TURN_LEFT = "turn_left"
    TURN_RIGHT = "turn_right"
    LOOK_UP = "look_up"
    LOOK_DOWN = "look_down"
    FACE_CAMERA = "face_camera"
    MORE_LIGHT = "more_light"
    LESS_LIGHT = "less_light"
    HOLD_STILL = "hold_still"

    @property
    def prompt(self) -> str:
        return _PROMPTS[self]


_PROMPTS = {
    Hint.COME_CLOSER: "Come closer.",
    Hint.STEP_BACK: "Step back a little.",
    Hint.MOVE_LEFT: "Move to your left.",
    Hint.MOVE_RIGHT: "Move to your right.",
    Hint.TURN_LEFT: "Turn your head to your left.",
    Hint.TURN_RIGHT: "Turn your head to your right.",
    Hint.LOOK_UP: "Look up a little.",
    Hint.LOOK_DOWN: "Look down a little.",
    Hint.FACE_CAMERA: "Look at the camera.",
    Hint.MORE_LIGHT: "Put more light on the face.",
    Hint.LESS_LIGHT: "Put less light on the face.",
    Hint.HOLD_STILL: "Hold still, and check the focus.",
}

# For each fault of a view, where nothing else is known about it.
REMEDIES = {
    Reason.TOO_SMALL: Hint.COME_CLOSER,
    Reason.CUT_OFF: Hint.STEP_BACK,
    Reason.TOO_DARK: Hint.MORE_LIGHT,
    Reason.TOO_BRIGHT: Hint.LESS_LIGHT,
    Reason.BLURRED: Hint.HOLD_STILL,
    Reason.TURNED_AWAY: Hint.FACE_CAMERA,
}
