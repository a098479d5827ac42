import pytest

from tests.tools.uno import build, require_toolchain


@pytest.fixture(scope="session")
def sketch(tmp_path_factory):
    """The command that runs the pan-tilt example."""
    require_toolchain()
    return build(tmp_path_factory.mktemp("pan_tilt"), "examples/pan_tilt")
