"""What can be tried without installing. scripts/test-service tries the rest."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from edge.errors import UsageError
from firmware_host import home
from tests.tools.system import require

ROOT = Path(__file__).parents[2]
NOBODY = 65534


def test_the_scripts_pass_shellcheck():
    require(shutil.which("shellcheck"), "shellcheck")
    scripts = "deploy/install.sh deploy/facespan scripts/test-service scripts/test-aarch64"
    subprocess.run(["shellcheck", *scripts.split()], cwd=ROOT, check=True)


def test_the_unit_has_an_exposure_under_4():
    require(shutil.which("systemd-analyze"), "systemd")
    options = "--offline=true", "--threshold=39", "--no-pager"
    unit = ROOT / "deploy/facespan.service"
    subprocess.run(["systemd-analyze", "security", *options, unit], check=True, capture_output=True)


@pytest.mark.parametrize(
    ("architecture", "words", "cause"),
    [
        ("armhf", [], "32-bit OS (armhf), for which Numba has no build; install the 64-bit"),
        ("riscv64", [], "no build for riscv64"),
        ("arm64", [], "with sudo"),
        ("arm64", ["--uninstall"], "with sudo"),
        ("arm64", ["--purge"], "--purge goes with --uninstall"),
        ("arm64", ["--uninstall", "--lan"], "takes only --purge"),
        ("arm64", ["--wheels"], "needs a folder"),
        ("arm64", ["--wheels", "absent"], "absent is not a folder"),
        ("arm64", ["--lna"], "unknown option --lna"),
    ],
)
def test_the_installer_refuses_in_one_line(architecture, words, cause):
    """Never as root, so that a broken check cannot install anything."""
    with tempfile.TemporaryDirectory() as name:
        (clone := Path(name)).chmod(0o755)
        (clone / "deploy").mkdir()
        (clone / "pyproject.toml").touch()
        (clone / "dpkg").write_text(f"#!/bin/sh\necho {architecture}\n")
        (clone / "dpkg").chmod(0o755)
        done = subprocess.run(
            ["sh", shutil.copy(ROOT / "deploy/install.sh", clone / "deploy"), *words],
            cwd=clone,
            env={"PATH": f"{clone}:/usr/bin:/bin"},
            user=os.geteuid() or NOBODY,
            capture_output=True,
            text=True,
        )
    assert done.returncode == 2 and cause in done.stderr and done.stderr.count("\n") == 1


def test_only_its_owner_defaults_to_the_services_home(tmp_path, monkeypatch):
    monkeypatch.delenv("FACESPAN_HOME")
    monkeypatch.setattr(home, "SERVICE_HOME", tmp_path)
    assert home.default_home() == tmp_path
    monkeypatch.setattr(os, "geteuid", lambda: tmp_path.stat().st_uid + 1)
    with pytest.raises(UsageError, match="sudo facespan"):
        home.default_home()
