"""Runs a copy of the decorator and two tiny kernels in fresh processes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import kernels
from kernels.cache import FOLDERS_KEPT

CALLEE = "from kernels.jit import kernel\n@kernel\ndef step():\n    return {}\n"
CALLER = """
from kernels.callee import step
from kernels.jit import kernel
def adder(amount):
    @kernel
    def add(x):
        return x + amount + step()
    return add
ten, twenty = adder(10), adder(20)
"""
PROGRAM = "from kernels.caller import *; print(ten(0), twenty(0), len(ten.stats.cache_hits))"


@pytest.fixture
def install(tmp_path):
    package = tmp_path / "kernels"
    package.mkdir()
    for name in "__init__.py", "jit.py", "cache.py":
        shutil.copy(Path(kernels.__file__).with_name(name), package)
    (package / "callee.py").write_text(CALLEE.format(1))
    (package / "caller.py").write_text(CALLER)
    return tmp_path


def run(install, program=PROGRAM, **settings):
    """Returns both results and whether they came from the cache, then the messages."""
    environment = {
        **os.environ,
        "NUMBA_CACHE_DIR": str(install / "cache"),
        "NUMBA_BOUNDSCHECK": "0",
    }
    done = subprocess.run(
        [sys.executable, "-B", "-c", program],
        cwd=install,
        env=environment | settings,
        capture_output=True,
        text=True,
        check=True,
    )
    return done.stdout.strip(), done.stderr


def test_the_cache_is_used_until_a_callee_or_the_bounds_check_changes(install):
    assert run(install) == ("11 21 0", "")
    assert run(install) == ("11 21 1", "")
    assert run(install, NUMBA_BOUNDSCHECK="1") == ("11 21 0", "")
    (install / "kernels/callee.py").write_text(CALLEE.format(2))
    assert run(install) == ("12 22 0", "")


def test_only_a_run_that_compiles_says_so_and_loads_the_compiler(install):
    verbose = (
        "import logging, sys; logging.basicConfig(); logging.getLogger('kernels').setLevel(20)"
    )
    program = f"{verbose}\n{PROGRAM}; print('numba.np.linalg' in sys.modules)"
    result, messages = run(install, program)
    assert result == "11 21 0\nTrue" and messages.count("compiling the kernels") == 1
    assert run(install, program) == ("11 21 1\nFalse", "")


def test_empty_cut_and_zeroed_files_are_compiled_again(install):
    run(install)
    empty, cut, zeroed = sorted((install / "cache").glob("*/*"))
    empty.write_bytes(b"")
    cut.write_bytes(cut.read_bytes()[:500])
    zeroed.write_bytes(bytes(zeroed.stat().st_size))
    assert run(install) == ("11 21 0", "")
    assert run(install) == ("11 21 1", "")


def test_fc24_with_nowhere_to_cache_it_warns_once_and_runs(install):
    # A file in a folder's place stops root too, which permissions would not.
    blocked = install / "kernels/__pycache__"
    blocked.touch()
    result, messages = run(install, NUMBA_CACHE_DIR="", XDG_CACHE_HOME="", HOME=str(blocked))
    assert result == "11 21 0"
    assert messages.count("\n") == 1 and "NUMBA_CACHE_DIR" in messages


def test_only_our_oldest_folders_are_removed(install):
    ours = [install / f"cache/facespan-kernels-{age}" for age in range(FOLDERS_KEPT + 3)]
    folders = [*ours, install / "cache/another-program"]
    for age, folder in enumerate(folders):
        folder.mkdir(parents=True)
        os.utime(folder, (1000 - age, 1000 - age))
    run(install)
    assert [f for f in folders if not f.exists()] == ours[FOLDERS_KEPT - 1 :]
