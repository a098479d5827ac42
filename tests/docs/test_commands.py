"""The manual's commands. Examples run, page by page and in order; the rest are checked by name."""

import io
import re
import sys
from contextlib import redirect_stdout
from functools import cache

import cv2
import pytest

from facespan.cli.main import COMMANDS, main, parse
from firmware_host.links.pairing import install_key
from tests.docs.pages import PAGES, ROOT, blocks, examples, mentions
from tests.service.tools import free_port
from tests.tools.media import write_video
from tests.tools.people import ADA, BEN, take, visit
from tests.tools.uno import Pin

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
CLIP = "doorbell.mp4"
STAND_INS = {
    "picamera2:0": CLIP,
    "/dev/video0": CLIP,
    "front": CLIP,
    "~/photos/ben/": "photos/Ben",
    "/media/stick/box.bak": "box.bak",
}
# They need someone's model or the network. tests/commands/test_own_model.py has stand-ins for both.
ONLY_PARSED = {"models/", "mine.onnx", "--download"}
ENROLLED_BEFOREHAND = {
    "rights.md": {"Ada": "photos/Ada", "Bob": "photos/Ben"},
    "storage.md": {"Ada": "photos/Ada"},
}


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """The reader's folder, with the files that the pages speak of."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FACESPAN_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "mock")
    for name, person in {"Ada": ADA, "Ben": BEN}.items():
        (tmp_path / "photos" / name).mkdir(parents=True)
        for number, image in enumerate(take(person)):
            cv2.imwrite(f"photos/{name}/{number}.jpg", image)
    cv2.imwrite("visitor.jpg", visit(ADA)[0])
    write_video(CLIP, visit(ADA), fps=15)
    settings = f'[cameras.front]\nsource = "{CLIP}"\n[admin]\nport = {free_port()}\n'
    (tmp_path / "facespan.toml").write_text(settings)
    return tmp_path


def port_for(words, request):
    """A simulated Uno for a door, with its pairing button about to be pressed, or else a pty."""
    if "--serial" not in words or not {"pair", "door"} & set(words):
        return request.getfixturevalue("controller").path
    uno = request.getfixturevalue("blank_uno")

    def press_when_asked(path, baud, key, seconds, ask):
        return install_key(path, baud, key, seconds, lambda: uno.press(Pin.PAIR))

    request.getfixturevalue("monkeypatch").setattr(
        "facespan.cli.pair.install_key", press_when_asked
    )
    return uno.path


def at_the_desk(words, request):
    """With a stand-in for each camera, port and folder, so that no real one is touched."""
    words = [STAND_INS.get(word, word) for word in words]
    outside = [word for word in words if re.match(r"[/~]|\w+://|picamera2", word)]
    assert all(word.startswith("/dev/") for word in outside), f"{outside} need a stand-in"
    words = [port_for(words, request) if word in outside else word for word in words]
    if words[0] in ("doctor", "admin") and "--config" not in words:
        words += ["--config", "facespan.toml"]  # in place of the installed service's
    return words


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, desk, request, monkeypatch, capsys):
    for name, photos in ENROLLED_BEFOREHAND.get(page.name, {}).items():
        assert main(["enroll", name, photos]) == 0
    for words in examples(page):
        parse(words)
        if not ONLY_PARSED & set(words):
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a long passphrase\n")))
            status = main(at_the_desk(words, request))
            said = capsys.readouterr()
            assert status == 0, (words, said)


def test_the_spreadsheet_imports(desk):
    (desk / "rights.csv").write_text(*blocks(ROOT / "docs/rights.md", "csv"))
    for name, photos in ENROLLED_BEFOREHAND["rights.md"].items():
        assert main(["enroll", name, photos]) == 0
    assert main(["clock", "zone", "Europe/Berlin"]) == 0
    assert main(["rights", "import", "rights.csv"]) == 0


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][\w-]*", text))


@cache
def options_of(*command):
    with redirect_stdout(io.StringIO()) as shown, pytest.raises(SystemExit):
        parse([*command, "--help"])
    return options_in(shown.getvalue())


def source_of(words):
    """The text of the script or the module that the words start, if it is one of ours."""
    match words:
        case ["python", "-m", module, *_]:
            path = ROOT / module.replace(".", "/")
            return (path / "__main__.py" if path.is_dir() else path.with_suffix(".py")).read_text()
        case ["python" | "pytest", file, *_] | [file, *_] if re.match(
            r"(deploy|examples|scripts|tests)/.*[^/]$", file
        ):
            return (ROOT / file).read_text()
    return None


@every_page
def test_every_command_and_option_that_is_mentioned_exists(page):
    for line in mentions(page):
        words = line.partition(" #")[0].split()
        used = options_in(" ".join(words))
        match words:
            case ["facespan", command, *_] if command.isalpha() and command.islower():
                assert used <= options_of(command), line
            case [command, *_] if command in COMMANDS:
                assert used <= options_of(command), line
            case _ if source := source_of(words):
                assert used <= options_in(source), line


def test_the_reference_has_every_command_and_some_page_every_option():
    manual = "".join(page.read_text() for page in PAGES)
    for command in COMMANDS:
        assert f"`{command}`" in (ROOT / "docs/commands.md").read_text()
        if command not in ("train", "evaluate"):  # whose page points to --help
            assert options_of(command) - options_in(manual) == set(), command
