import logging
import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.tools.broker import broker  # noqa: F401
from tests.tools.controller import Controller
from tests.tools.panel import panel, panel_python  # noqa: F401
from tests.tools.uno import blank_uno, uno, uno_build, uno_pairing  # noqa: F401

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared() -> Path:
    """The measurement data beside the checkout, whose terms keep it out of the repository."""
    if not (SHARED / "data").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the data in ../shared/data")
    return SHARED


@pytest.fixture(autouse=True)
def _never_the_real_home(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("FACESPAN_HOME", str(tmp_path_factory.mktemp("default-home")))


@pytest.fixture(autouse=True)
def _no_log_level_outlives_its_test():
    """A command sets them for its whole process, and some tests run commands in this one."""
    yield
    for name, logger in list(logging.root.manager.loggerDict.items()):
        if name.startswith(("firmware_host", "kernels")) and isinstance(logger, logging.Logger):
            logger.setLevel(logging.NOTSET)


@pytest.fixture
def controller(tmp_path):
    controller = Controller(tmp_path / "usb-controller")
    yield controller
    controller.unplug()
