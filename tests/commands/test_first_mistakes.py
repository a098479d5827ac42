"""What people type in their first hour."""

from importlib.metadata import version

import cv2
import pytest

from tests.tools.command import facespan
from tests.tools.people import ADA, take


@pytest.fixture
def photos(tmp_path):
    paths = [tmp_path / f"{number}.jpg" for number in range(3)]
    for path, image in zip(paths, take(ADA), strict=True):
        cv2.imwrite(str(path), image)
    return paths


def test_a_forgotten_name_does_not_enrol_someone_under_a_files(tmp_path, photos):
    outcome = facespan(tmp_path / "home", "enroll", *photos)
    assert outcome.status == 2 and "put the person's NAME before" in outcome.err
    assert facespan(tmp_path / "home", "people", "--json").records == []


def test_identify_says_which_home_is_empty(tmp_path, photos):
    home = tmp_path / "home"
    assert f"Nobody is enrolled in {home}." in facespan(home, "identify", photos[0]).out


def test_a_misspelt_name_gets_a_suggestion_and_no_rights(tmp_path, photos):
    assert facespan(tmp_path / "home", "enroll", "Ada", *photos).status == 0
    outcome = facespan(tmp_path / "home", "rights", "give", "ada")
    assert outcome.status == 1 and "did you mean 'Ada'?" in outcome.err


def test_a_cameras_number_gets_its_spelling(tmp_path):
    outcome = facespan(tmp_path, "identify", "0")
    assert outcome.status == 1 and "a camera is written like /dev/video0" in outcome.err


def test_version(tmp_path):
    assert facespan(tmp_path, "--version") == (0, f"facespan {version('facespan')}\n", "")
