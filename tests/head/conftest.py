import pytest

import facespan


@pytest.fixture
def box(tmp_path):
    with facespan.Recognizer(tmp_path) as recognizer:
        yield recognizer


@pytest.fixture
def head(box):
    return box.head(in_background=False)
