import shutil

import pytest

from edge import limits
from facespan import Recognizer
from firmware_host.sources import camera_feed
from tests.service.cameras import SCRIPTED, Stage
from tests.tools.people import ADA, frame, take


@pytest.fixture(scope="session")
def home_with_ada(tmp_path_factory):
    with Recognizer(home := tmp_path_factory.mktemp("ada")) as recognizer:
        assert recognizer.enroll("Ada", take(ADA)).enrolled
    return home


@pytest.fixture
def home(home_with_ada, tmp_path):
    return shutil.copytree(home_with_ada, tmp_path / "home", dirs_exist_ok=True)


@pytest.fixture
def stage(tmp_path, monkeypatch):
    """What "picamera2:0" films, here and in any command that the test runs. It starts empty."""
    (tmp_path / "stages").mkdir()
    monkeypatch.setenv("STAGES", str(tmp_path / "stages"))
    monkeypatch.setenv("PYTHONPATH", str(SCRIPTED), prepend=":")
    monkeypatch.syspath_prepend(SCRIPTED)
    monkeypatch.setattr(camera_feed, "LONGEST_RETRY_S", 1.0)
    stage = Stage(tmp_path / "stages/0")
    stage.show([frame()])
    return stage


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(limits, "CAMERA_TIMEOUT_S", 2.0)
