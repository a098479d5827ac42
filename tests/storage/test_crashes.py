"""The short forms of the fault rigs, which assert as they go."""

import shutil
import subprocess

import pytest

from edge.gallery.gallery import Gallery
from tests.storage.apart import rig
from tests.storage.format_1 import copy_of_home

OWN_MOUNTS = "unshare", "-rm"


def test_fc21_fc07_kills_lose_nothing_acknowledged_and_revive_nobody():
    assert rig("crashes", "kill", 40)["kills"] == 40


def test_fc21_fc07_a_full_disk_loses_nothing_acknowledged_and_revives_nobody(tmp_path):
    trial = [*OWN_MOUNTS, "mount", "-t", "tmpfs", "tmpfs", tmp_path]
    if not shutil.which("unshare") or subprocess.run(trial, capture_output=True).returncode:
        pytest.skip("this system lets no process have mounts of its own")
    outcomes = rig("crashes", "fill", 40, inside=OWN_MOUNTS)
    assert len(outcomes) == 8  # Each of the four got through, and was refused.


def test_fc07_a_killed_restore_leaves_no_second_gallery(tmp_path):
    draft = copy_of_home(copy_of_home(tmp_path / "home") / "restore.draft")
    Gallery(draft.parent).close()
    assert not draft.exists()
