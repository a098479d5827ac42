"""Each bad input gets one line with its cause, no traceback, and an unchanged gallery."""

import os
import shutil

import cv2
import pytest

from edge.packs.pack import DEFAULT_FOLDER
from tests.tools.command import facespan
from tests.tools.media import BAD_FILES, bad_file, scene


@pytest.fixture(scope="module")
def clip(shared):
    return shared / "data/videos/bbaf2n.mpg"


@pytest.fixture(scope="module")
def enrolled(clip, tmp_path_factory):
    home = tmp_path_factory.mktemp("enrolled")
    assert facespan(home, "enroll", "Ada", clip).status == 0
    assert facespan(home, "identify", clip).status == 0  # leaves the cache with nothing to add
    return home


@pytest.fixture
def home(enrolled, tmp_path):
    return shutil.copytree(enrolled, tmp_path / "home")


@pytest.fixture
def landscape(tmp_path):
    cv2.imwrite(str(tmp_path / "landscape.png"), scene(size=(320, 240)))
    return tmp_path / "landscape.png"


def refused(home, *words, causes):
    before = {file.name: file.read_bytes() for file in home.iterdir()}
    outcome = facespan(home, *words)
    assert outcome.status == 1
    lines = outcome.err.splitlines()
    assert len(lines) == len(causes), outcome.err
    for line, cause in zip(lines, causes, strict=True):
        assert line.startswith("facespan: ") and cause in line
    assert {file.name: file.read_bytes() for file in home.iterdir()} == before
    return outcome


@pytest.mark.parametrize("verb", ["identify", "detect"])
def test_fc02_bad_files_do_not_stop_the_good_one_after_them(home, tmp_path, landscape, verb):
    names = [n for n in BAD_FILES if verb == "identify" or not n.endswith((".mp4", ".avi"))]
    paths = [str(bad_file(tmp_path, name)) for name in names]
    causes = [BAD_FILES[name] for name in names]
    *bad, good = refused(home, verb, *paths, landscape, "--json", causes=causes).records
    assert [(r["source"], r["reason"]) for r in bad] == [(path, "unreadable") for path in paths]
    assert good["source"] == str(landscape) and good.keys() <= bad[0].keys()


def test_fc02_a_bad_file_after_good_material_enrols_nobody(home, tmp_path, clip):
    causes = []
    for number, (name, cause) in enumerate(BAD_FILES.items()):
        folder = tmp_path / "tree" / f"person {number}"
        folder.mkdir(parents=True)
        bad_file(folder, name)
        causes.append("no photos or videos" if name in ("missing.jpg", "text.txt") else cause)
    outcome = refused(home, "enroll", "--tree", tmp_path / "tree", "--json", causes=causes)
    assert [record["enrolled"] for record in outcome.records] == [False] * len(BAD_FILES)
    for name in ("Ada", "Bob"):
        refused(home, "enroll", name, clip, bad_file(tmp_path, "cut.jpg"), causes=["cut off"])


@pytest.mark.parametrize("name", ["missing.jpg", "empty.mp4", "cut.mp4", "text.mp4"])
def test_run_refuses_a_bad_source(home, tmp_path, name):
    outcome = refused(home, "run", "--source", bad_file(tmp_path, name), causes=[BAD_FILES[name]])
    assert outcome.out == ""


def test_a_photo_with_no_face_enrols_nobody_and_is_a_result_elsewhere(home, landscape):
    (record,) = refused(home, "enroll", "Bob", landscape, "--json", causes=["face"]).records
    assert (record["name"], record["enrolled"], record["reason"]) == ("Bob", False, "no_face")
    for verb in ("identify", "detect"):
        assert facespan(home, verb, landscape) == (0, f"{landscape}: no face found\n", "")


def test_fc04_awkward_names_and_file_names_stay_on_one_line(home, clip):
    refused(home, "enroll", "two\nlines", clip, causes=["U+000A"])
    refused(home, "identify", "a\nb\x1b[2J\udcff.jpg", causes=["a\\nb\\x1b[2J\\udcff.jpg"])


def commands_on(clip):
    return [["enroll", "Bob", clip], ["identify", clip], ["run", "--source", clip]]


def test_fc21_a_damaged_pack_is_refused(home, tmp_path, clip):
    pack = shutil.copytree(DEFAULT_FOLDER, tmp_path / "pack")
    array = max(pack.glob("*.npy"), key=lambda file: file.stat().st_size)
    os.truncate(array, array.stat().st_size // 2)
    for words in [*commands_on(clip), ["detect", clip]]:
        refused(home, *words, "--pack", pack, causes=[f"damaged: {array.name}"])


def test_fc21_a_damaged_gallery_is_refused(home, clip):
    os.truncate(home / "gallery.db", (home / "gallery.db").stat().st_size // 2)
    for words in [*commands_on(clip), ["people"], ["people", "remove", "Ada"]]:
        assert refused(home, *words, causes=["gallery.db is damaged"]).out == ""


def test_a_port_that_will_not_open_is_refused(home, tmp_path, clip):
    words = "run", "--source", clip, "--serial", tmp_path / "ttyUSB9"
    assert refused(home, *words, causes=["ttyUSB9: no such device"]).out == ""


@pytest.mark.parametrize("rate", ["0", "2", "nan"])
def test_a_senseless_stranger_rate_is_wrong_usage(home, clip, rate):
    status, out, err = facespan(home, "identify", clip, "--stranger-rate", rate)
    assert (status, out, err.count("\n")) == (2, "", 1)
