"""Show the whole job, with no camera, data or controller.

Enrols synthetic people in a temporary home, and plays their visits and strangers' through the real
pipeline to a simulated controller. Your own home is not touched. Exits with 1 if any result is not
the expected one.
"""

import argparse
from collections.abc import Sequence
from contextlib import ExitStack
from tempfile import TemporaryDirectory

from facespan.cli.common import options
from facespan.cli.common.output import DONE, REFUSED, Output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_pack(parser)


def run(args: argparse.Namespace, output: Output) -> int:
    output.result(
        {"event": "start", "faces": "synthetic"},
        "The faces here are synthetic: a small model draws them, and they are nobody's.",
    )
    output.text(
        "The recogniser and the serial link are the real ones; the controller is simulated."
    )

    from edge.synthetic.clips import posing
    from facespan.demo import RESIDENTS, SCENES, names_in, play
    from facespan.recognizer import Recognizer
    from firmware_host.links.codec import encode
    from firmware_host.links.serial_link import SerialLink
    from firmware_host.links.simulator import SimulatedController
    from firmware_host.watch.reporting import SerialReporter

    with ExitStack() as stack:
        home = stack.enter_context(TemporaryDirectory(prefix="facespan-demo-"))
        recognizer = stack.enter_context(Recognizer(home, pack=args.pack))
        controller = stack.enter_context(SimulatedController())
        reporter = SerialReporter(stack.enter_context(SerialLink(controller.path, 115200)))
        recognizer.warm_up()

        _heading("Three people turn their heads before the camera", output)
        for name, seed in RESIDENTS.items():
            take = recognizer.enroll(name, posing(seed))
            record = {"event": "enroll", "name": name, "enrolled": take.enrolled}
            output.result(record, f"  {name}: {take.reason}, {take.message}")
            if not take.enrolled:
                output.error(f"the demo could not enrol {name}: {take.message}")
                return REFUSED

        wrong = 0
        for scene in SCENES:
            _heading(scene.title, output)
            messages = play(scene, recognizer, reporter, controller)
            lines, names = [encode(m).decode().rstrip() for m in messages], names_in(messages)
            for line in lines:
                output.text(f"  controller <- {line}")
            right = scene.went_right(names)
            wrong += not right
            verdict = "as expected" if right else f"WRONG: expected {_listed(scene.expected)}"
            visit = {"scene": scene.title, "expected": scene.expected, "names": names}
            output.result(
                {"event": "visit", **visit, "lines": lines, "ok": right},
                f"  It heard of {_listed(names)}, {verdict}.",
            )

    if wrong:
        output.error(f"{wrong} of the demo's {len(SCENES)} visits did not end as expected")
        return REFUSED
    _heading(f"All {len(SCENES)} visits ended as expected. With a camera of your own:", output)
    output.text("  facespan enroll YOUR_NAME /dev/video0")
    output.text("  facespan run --source /dev/video0 --serial /dev/ttyACM0")
    return DONE


def _heading(text: str, output: Output) -> None:
    output.text("")
    output.text(text)


def _listed(names: Sequence[str | None]) -> str:
    return " and ".join(name or "a face with no name" for name in names) or "no face"
