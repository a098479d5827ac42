"""The main job through the command line, on real video, to a controller on a pseudo-terminal."""

import shutil
import signal
import subprocess
from itertools import pairwise

import cv2
import numpy as np
import pytest

from firmware_host.sources.source import open_source
from tests.tools.command import command, facespan
from tests.tools.media import write_rotated, write_video
from tests.tools.system import wait_for

ENROLLED = {"bbaf2n": "Ada Lovelace", "lwbsza": "Zoë, 李"}
STRANGERS = ["brbk7n", "lbax4n", "sbia1a", "swiz3n"]
FPS = 25


@pytest.fixture(scope="module")
def clips(shared):
    sources = {
        n: open_source(f"{shared}/data/videos/{n}.mpg", FPS) for n in [*ENROLLED, *STRANGERS]
    }
    return {name: [frame.image for frame in source.frames()] for name, source in sources.items()}


def first_half(images):
    return images[: len(images) // 2]


def second_half(images):
    return images[len(images) // 2 :]


@pytest.fixture(scope="module")
def home(clips, tmp_path_factory):
    folder = tmp_path_factory.mktemp("video")
    for clip, name in ENROLLED.items():
        (folder / "people" / name / "monday").mkdir(parents=True)
        write_video(folder / "people" / name / "monday/1.avi", first_half(clips[clip]), FPS, "MJPG")
    outcome = facespan(folder / "home", "enroll", "--tree", folder / "people", "--json")
    assert outcome.status == 0, outcome.err
    assert [(r["name"], r["enrolled"]) for r in outcome.records] == [
        (name, True) for name in ENROLLED.values()
    ]
    return folder / "home"


@pytest.fixture
def video(tmp_path):
    return lambda images, name="clip": write_video(tmp_path / f"{name}.avi", images, FPS, "MJPG")


def names_sent(controller):
    return {name for _, name in controller.verdicts()} - {None}


@pytest.mark.parametrize(("clip", "name"), ENROLLED.items())
def test_run_sends_the_right_name(home, clips, video, controller, clip, name):
    source = video(second_half(clips[clip]))
    outcome = facespan(home, "run", "--source", source, "--serial", controller.path, "--json")
    assert outcome.status == 0
    assert names_sent(controller) == {name}
    assert controller.verdicts()[0] == ("SYNC", None)
    assert controller.verdicts()[-2:] == [("FACE", name), ("GONE", name)]
    assert [(r["event"], r["name"]) for r in outcome.records[-2:]] == [
        ("face", name),
        ("gone", name),
    ]


@pytest.mark.parametrize("clip", STRANGERS)
def test_fc09_run_sees_a_stranger_and_names_nobody(home, shared, controller, clip):
    source = shared / f"data/videos/{clip}.mpg"
    assert facespan(home, "run", "--source", source, "--serial", controller.path).status == 0
    assert ("FACE", None) in controller.verdicts()
    assert names_sent(controller) == set()


def test_run_keeps_two_sources_apart(home, clips, video, controller):
    first, second = (video(second_half(clips[clip]), clip) for clip in ENROLLED)
    words = "run", "--source", first, "--source", second, "--serial", controller.path
    assert facespan(home, *words).status == 0
    named = {(m.fields[0], m.fields[4]) for m in controller.messages() if any(m.fields[4:])}
    assert named == set(zip("12", ENROLLED.values(), strict=True))


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_fc07_a_running_box_forgets_a_removed_person_and_stops_cleanly(
    home, clips, tmp_path, controller, stop
):
    home, name = shutil.copytree(home, tmp_path / "home"), ENROLLED["bbaf2n"]
    (tmp_path / "long").mkdir()
    for number, image in enumerate(second_half(clips["bbaf2n"])):
        cv2.imwrite(str(tmp_path / f"{number}.jpg"), image)
    for number in range(600):
        (tmp_path / f"long/{number}.jpg").symlink_to(tmp_path / f"{abs(number % 74 - 37)}.jpg")
    words = command(home, "run", "--source", tmp_path / "long", "--serial", controller.path)
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as box:
        try:
            assert any(line.startswith(b"ready") for line in box.stderr)
            wait_for(lambda: ("FACE", name) in controller.verdicts())
            assert facespan(home, "people", "remove", name).status == 0
            wait_for(lambda: controller.verdicts()[-1] == ("FACE", None))
            since = len(controller.verdicts())
            box.send_signal(stop)
            assert box.wait(60) == 0
        finally:
            box.kill()
        assert b"Traceback" not in box.stderr.read()
    assert ("GONE", None) in controller.verdicts()[since:]
    assert ("FACE", name) not in controller.verdicts()[since:]


def test_identify_judges_each_source_by_itself(home, clips, video):
    order = ["bbaf2n", "brbk7n", "lwbsza"]
    sources = [str(video(second_half(clips[clip]), clip)) for clip in order]
    outcome = facespan(home, "identify", *sources, "--json")
    assert (outcome.status, outcome.err) == (0, "")
    found = [(record["source"], record["name"]) for record in outcome.records]
    assert found == [(s, ENROLLED.get(clip)) for s, clip in zip(sources, order, strict=True)]
    assert all(len(r["box"]) == 4 and r["frames"] > 30 for r in outcome.records)


def test_fc01_fc02_one_photo_scores_alike_however_it_was_saved(home, clips, tmp_path):
    image = clips["bbaf2n"][60]
    photos = [write_rotated(tmp_path / f"{turn}.JPG", image, turn) for turn in range(1, 9)]
    forms = {
        "alpha": cv2.cvtColor(image, cv2.COLOR_BGR2BGRA),
        "grey": cv2.cvtColor(image, cv2.COLOR_BGR2GRAY),
        "deep": image.astype(np.uint16) * 257,
    }
    for form, pixels in forms.items():
        photos.append(tmp_path / f"{form}.png")
        cv2.imwrite(str(photos[-1]), pixels)
    records = facespan(home, "identify", *photos, "--json").records
    assert [record["name"] for record in records] == [ENROLLED["bbaf2n"]] * len(photos)
    assert np.ptp([record["score"] for record in records]) < 0.05


@pytest.fixture
def pair(clips, tmp_path):
    """A folder of photos with an enrolled person on the left and a stranger on the right."""
    (tmp_path / "pair").mkdir()
    for number in range(0, 36, 4):
        photo = np.hstack([clips["bbaf2n"][number], clips["swiz3n"][number]])
        cv2.imwrite(str(tmp_path / f"pair/{number}.png"), photo)
    return tmp_path / "pair"


def test_detect_lists_faces_and_points_from_the_left(home, pair):
    (record,) = facespan(home, "detect", pair / "0.png", "--json").records
    pupils = [x for face in record["faces"] for x, _ in face["pupils"]]
    assert len(pupils) == 4 and all(a < b for a, b in pairwise(pupils))
    assert facespan(home, "detect", pair / "0.png").out.startswith(f"{pair}/0.png: 2 faces\n  1. ")


def test_fc03_two_faces_are_refused_until_one_is_chosen(tmp_path, clips, video, pair):
    status, _, err = facespan(tmp_path / "home", "enroll", "Bob", pair)
    assert status == 1 and "2 faces" in err and "--face" in err
    assert facespan(tmp_path / "home", "enroll", "Bob", "--face", 2, pair).status == 0
    sources = [video(second_half(clips[clip]), clip) for clip in ("bbaf2n", "swiz3n")]
    records = facespan(tmp_path / "home", "identify", *sources, "--json").records
    assert [record["name"] for record in records] == [None, "Bob"]
