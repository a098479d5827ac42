"""The wheel holds everything that a box needs."""

import os
import re
import subprocess
import sys
import sysconfig
import venv
import zipfile
from contextlib import closing
from http.client import HTTPConnection

import pytest

from edge.packs.pack import DEFAULT_FOLDER
from tests.service.tools import free_port
from tests.tools.media import write_video
from tests.tools.people import ADA, take, visit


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


def test_the_wheel_has_every_pack_template_and_static_file_that_git_has(wheel, request):
    """Which is also what an install from a git URL gets."""
    listing = ["git", "ls-files", "kernels", "edge", "firmware_host", "facespan"]
    tracked = subprocess.check_output(listing, cwd=request.config.rootpath, text=True).splitlines()
    with zipfile.ZipFile(wheel) as archive:
        assert tracked and set(tracked) - set(archive.namelist()) == set()


def fetched(port, path):
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        assert response.status == 200, path
        return response.read().decode()


def test_the_wheel_installed_outside_the_checkout_does_the_main_job(wheel, tmp_path):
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

    facespan = tmp_path / "venv/bin/facespan"
    assert "synthetic" in run(facespan, "demo").lower()
    run(facespan, "enroll", "Ada", write_video(tmp_path / "take.avi", take(ADA), codec="MJPG"))
    clip = write_video(tmp_path / "visit.avi", visit(ADA), codec="MJPG")
    assert "Ada (match" in run(facespan, "identify", "--liveness", clip)
    assert '"identified"' in run(facespan, "run", "--mode", "robot", "--source", clip, "--json")

    port, missing_camera = free_port(), "/dev/v4l/by-id/facespan-tests"  # which is waited for
    settings = f'[cameras.front]\nsource = "{missing_camera}"\n[admin]\nport = {port}\n'
    (tmp_path / "facespan.toml").write_text(settings)
    words = facespan, "run", "--config", "facespan.toml"
    with subprocess.Popen(words, cwd=tmp_path, env=environment, stderr=subprocess.PIPE) as service:
        try:
            assert any(line.startswith(b"ready") for line in service.stderr)
            files = re.findall(r'"(/static/[^"]+)"', fetched(port, "/setup"))
            assert files and all(fetched(port, file) for file in files)
        finally:
            service.terminate()
