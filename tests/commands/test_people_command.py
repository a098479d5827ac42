import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from edge.gallery.gallery import Gallery
from edge.gallery.records import Crop
from facespan.cli.main import COMMANDS
from firmware_host import home as homes
from tests.tools.command import command, facespan


@pytest.fixture
def home(tmp_path):
    crop = Crop(np.zeros((160, 160), np.uint8), np.zeros((7, 2), np.float32))
    with Gallery(tmp_path / "home") as gallery:
        gallery.add_take("Ada", [crop, crop])
        gallery.add_take("Zoë Roe", [crop])
    return tmp_path / "home"


def names(home):
    return [record["name"] for record in facespan(home, "people", "--json").records]


def test_people_are_listed_plainly_or_as_json(home, tmp_path):
    assert facespan(home, "people").out.splitlines()[2].split() == ["2", "1", "1", "Zoë", "Roe"]
    first, _ = facespan(home, "people", "list", "--json").records
    assert first == {"id": 1, "name": "Ada", "takes": 1, "crops": 2}
    assert "Nobody is enrolled" in facespan(tmp_path / "new", "people").out
    assert facespan(tmp_path / "new", "people", "--json") == (0, "", "")


def test_fc04_renaming_finds_either_spelling_and_refuses_bad_or_taken_names(home):
    assert facespan(home, "people", "rename", "Zoe\u0308 Roe", "李明").status == 0
    for new_name in ("李明", "two\nlines", ""):
        status, out, err = facespan(home, "people", "rename", "Ada", new_name)
        assert (status, out, err.count("\n")) == (1, "", 1)
    assert names(home) == ["Ada", "李明"]


def test_an_unknown_name_does_not_stop_the_other_removals(home):
    outcome = facespan(home, "people", "remove", "1", "--json", "Zoë Roe")
    assert (outcome.status, outcome.err) == (1, "facespan: nobody is enrolled as '1'\n")
    assert [record["removed"] for record in outcome.records] == [False, True]
    assert names(home) == ["Ada"]


def test_fc21_a_damaged_crop_is_found_and_its_person_can_be_removed(home):
    with closing(sqlite3.connect(home / "gallery.db", isolation_level=None)) as db:
        db.execute("UPDATE crops SET sealed = zeroblob(99) WHERE id = 2")
    status, _, err = facespan(home, "people", "check")
    assert status == 1 and "a crop of 'Ada'" in err
    assert facespan(home, "people", "remove", "Ada").status == 0
    assert facespan(home, "people", "check") == (0, "No damage in 1 view.\n", "")


def test_an_ascii_terminal_or_a_full_disk_gives_no_traceback(home, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert "Zo\\xeb Roe" in facespan(home, "people").out
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command(home, "people"), stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"facespan: No space left on device\n")


def test_a_home_that_is_a_file_is_refused(home):
    status, _, err = facespan(home / "gallery.key", "people")
    assert (status, err.count("\n")) == (1, 1) and "Not a directory" in err


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["dance"],
        ["people", "rename", "Ada"],
        ["people", "remove"],
        ["people", "--home", ""],
        ["people", "rtsp://admin:hunter2@camera/"],
        ["enroll", "Ada"],
        ["enroll", "Ada", "a.jpg", "--tree", "."],
        ["enroll", "Ada", "a.jpg", "--face", "0"],
        ["identify", "a.jpg", "--fps", "0"],
        ["identify", "a.jpg", "--fps", "nan"],
        ["run"],
        ["run", *["--source", "a.jpg"] * 9],
    ],
)
def test_wrong_usage_is_one_line_and_status_2(home, words):
    status, out, err = facespan(home, *words)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert "hunter2" not in err


@pytest.mark.parametrize("words", [["--help"], ["people"], *([c, "--help"] for c in COMMANDS)])
def test_help_and_people_load_no_heavy_library(home, words):
    timed = [sys.executable, "-X", "importtime", "-m", "facespan", "--home", home, *words]
    done = subprocess.run(timed, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "argparse" in imported and not imported & {"numpy", "numba", "cv2", "PIL"}


def test_the_default_home_is_chosen_in_the_documented_order(tmp_path, monkeypatch):
    monkeypatch.setattr(homes, "SERVICE_HOME", tmp_path)
    for name, value in {
        "FACESPAN_HOME": "/chosen",
        "XDG_DATA_HOME": "/data",
        "HOME": "/me",
    }.items():
        monkeypatch.setenv(name, value)
    assert homes.default_home() == Path("/chosen")
    monkeypatch.setenv("FACESPAN_HOME", "")
    assert homes.default_home() == tmp_path
    shutil.rmtree(tmp_path)
    assert homes.default_home() == Path("/data/facespan")
    monkeypatch.setenv("XDG_DATA_HOME", "relative")
    assert homes.default_home() == Path("/me/.local/share/facespan")
