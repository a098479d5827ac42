import pytest

from tests.admin.tools import Box, Stage


@pytest.fixture(scope="session")
def _stage(tmp_path_factory):
    return Stage(tmp_path_factory.mktemp("stage"), frames=1200)


@pytest.fixture
def stage(_stage):
    _stage.show()
    return _stage


@pytest.fixture
def box(tmp_path, stage):
    with Box(tmp_path / "home", stage).running() as box:
        yield box


@pytest.fixture
def owner(box):
    return box.owner()
