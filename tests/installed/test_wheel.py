"""The wheel holds everything that a box needs."""

import os
import subprocess
import sys
import sysconfig
import venv
import zipfile

import pytest

from edge.packs.pack import DEFAULT_FOLDER


@pytest.fixture(scope="module")
def wheel(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder]
    subprocess.run([*build, request.config.rootpath], check=True, capture_output=True)
    (wheel,) = folder.glob("*.whl")
    return wheel


def test_the_wheel_has_the_packages_and_a_small_pack_but_no_training(wheel):
    with zipfile.ZipFile(wheel) as archive:
        sizes = {item.filename: item.file_size for item in archive.infolist()}
    packages = {name.split("/")[0] for name in sizes if ".dist-info/" not in name}
    assert packages == {"kernels", "edge", "firmware_host", "facespan"}
    assert sum(sizes[f"edge/packs/default/{f.name}"] for f in DEFAULT_FOLDER.iterdir()) < 8e6
    assert not [name for name in sizes if "__pycache__" in name]


def test_the_wheel_installed_outside_the_checkout_runs_the_demo(wheel, tmp_path):
    venv.create(tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(*words):
        done = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    run(
        sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel
    )
    # The dependencies are borrowed. Python reads no .pth file in a folder added this way, so an
    # editable install there does not bring the checkout along.
    (site,) = (tmp_path / "venv/lib").glob("python*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    where = "import edge, importlib.util as u; print(edge.__file__, u.find_spec('training'))"
    assert run(python, "-c", where) == f"{site}/edge/__init__.py None\n"

    assert "synthetic" in run(tmp_path / "venv/bin/facespan", "demo").lower()
