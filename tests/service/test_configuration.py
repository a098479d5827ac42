import re
import tomllib
from dataclasses import fields, is_dataclass
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import limits
from edge.errors import UsageError
from facespan.cli.main import parse
from facespan.cli.running import run_options
from firmware_host.service.config import read_settings
from tests.service.tools import FRONT

ROOT = Path(__file__).parents[2]
EXAMPLE = (ROOT / "deploy/facespan.toml").read_text()
STREAM = '[cameras.yard]\nsource = "rtsp://cam/one"\n'


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("settings") / "facespan.toml"


def read(file, content):
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_settings(file)


def complaint(file, content):
    with pytest.raises(UsageError) as caught:
        read(file, content)
    return str(caught.value).removeprefix(str(file))


def with_options(file, text, words):
    file.write_text(text)
    return run_options.settings(parse(["run", "--config", str(file), *words.split()]))


def keys_of(section):
    for field in fields(section):
        yield field.name
        value = getattr(section, field.name)
        for inner in value.values() if isinstance(value, dict) else [value]:
            yield from keys_of(inner) if is_dataclass(inner) else ()


def test_the_example_watches_and_every_setting_is_in_it_and_in_the_reference(file):
    assert read(file, EXAMPLE).mode == "watch"
    everything = re.sub(r"(?m)^#(?=\S)", "", EXAMPLE)
    keys = set(keys_of(read(file, everything)))
    pages = "configuration", "mqtt", "admin"
    reference = "".join((ROOT / f"docs/{page}.md").read_text() for page in pages)
    assert {key for key in keys if not re.search(rf"\b{key} =|[\[.]{key}[].]", everything)} == set()
    assert {
        key for key in keys if not re.search(rf"[`\[.]{key}[`\].]|\n{key} =", reference)
    } == set()


@pytest.mark.parametrize(
    ("text", "line", "fix"),
    [
        ('mdoe = "door"\n' + FRONT, 1, "did you mean `mode`"),
        ('mode = "Door"\n' + FRONT, 1, 'one of "watch", "door"'),
        ('\nmode =\xa0"door"\n' + FRONT, 2, "invisible character U+00A0 in column 7"),
        ("# old Mac\rmode = 1", 1, "line ends"),
        (FRONT + '[serial]\nport = ""', 4, "empty"),
        ("mode = door\n" + FRONT, 1, "quotes"),
        ("mode = “door”\n" + FRONT, 1, "straight"),
        (FRONT + 'mode = "door"', 3, "belongs above the first [table]"),
        (FRONT + "\n# relay = 1\nrelay = 17", 5, "belongs under [gpio]"),
        (FRONT + "rotation = 90", 3, "did you mean `rotation_deg`"),
        (FRONT + "rotation_deg = 45\nmirrored = true", 3, "0, 90, 180 or 270"),
        (FRONT + "rotation_deg = true", 3, "whole number"),
        (FRONT + 'mirrored = "false"', 3, "true or false"),
        (FRONT + "zone = [\n0, 0,\n# pixels\n640, 480]\nfps = 5", 3, "shares from 0 to 1"),
        (FRONT + "zone = [0, 0, 1]", 3, "a list of 4"),
        (FRONT + "fps = nan", 3, "a number"),
        (FRONT + "fps = 7,5", 3, "a decimal has a point"),
        (FRONT + 'rig = "porch"', 3, "two or more"),
        (FRONT + 'source = "b"', 3, "twice"),
        (FRONT + '[cameras.back]\nsource = "picamera2"', 4, "camera front has"),
        (FRONT + '[cameras."a/b"]\nsource = "clip"', 3, "A-Z"),
        ("\n[cameras.front]\nmirrored = true", 2, "needs a line `source = ...`"),
        ('[cameras]\nsource = "picamera2"', 2, "[cameras.front]"),
        ('[[cameras]]\nsource = "picamera2"', 1, "[cameras.NAME]"),
        ('[camera.front]\nsource = "picamera2"', 1, "did you mean `cameras`"),
        ('[cameras.a]\n\nsource = "http://cam/"', 3, "only rtsp://"),
        (STREAM + 'password = "x"', 3, "needs a username"),
        (FRONT + "[serial]\nbaud = 300", 4, "from 4800 to"),
        (FRONT + "[gpio]\nrelay = 4\ngreen = 22", 4, "16 to 27"),
        (FRONT + "[osdp]\nbaud = 9601\naddress = 1", 4, "speed"),
        (FRONT + '[door]\ncamera = "back"', 4, "choose from front"),
        (FRONT + '[metrics]\nlisten = ""', 4, "127.0.0.1"),
        ('\nmode = "door"\n' + FRONT + "fps = 5", 2, "needs a link"),
        ('mode = "door"\n' + FRONT + STREAM + "[gpio]\nrelay = 17", 1, "camera under [door]"),
        ('mode = "door"\n' + FRONT + '[osdp]\nport = "a"\n[gpio]\nrelay = 17', 7, "overrule"),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_mistake_is_named_with_its_line_and_its_fix(file, text, line, fix, ending):
    message = complaint(file, text.replace("\n", ending))
    assert message.startswith(f":{line}: ") and fix in message and "\n" not in message


def test_a_file_from_notepad_reads_the_same_or_says_how_to_save_it(file):
    text = f"# Zoë's door\n{EXAMPLE}".replace("\n", "\r\n")
    assert read(file, text.encode("utf-8-sig")) == read(file, EXAMPLE)
    for encoding in "utf-16", "cp1252":
        assert complaint(file, text.encode(encoding)).endswith("save the file as UTF-8")
    assert "KB" in complaint(file, "#" * (limits.MAX_CONFIG_BYTES + 1))


@pytest.mark.parametrize(
    "lines",
    [
        'source = "rtsp://me:hunter2@cam/"\nfps = 0',
        'source = "http://me:hunter2@cam/"',
        'source = "me:hunter2@cam/one"',
        'source = " rtsp://me:hunter2@cam/one"',
        'source = ["rtsp://me:hunter2@cam/"]',
        "source = rtsp://me:hunter2@cam/",
        '"rtsp://me:hunter2@cam/" = 1',
        'source = "rtsp://cam/"\nusername = "me"\npassword = ["hunter2"]',
        'source = "rtsp://cam/"\nusername = "me"\npassword = "hunter2',
        'source = "rtsp://cam/"\npasword = "hunter2"',
    ],
)
def test_no_complaint_quotes_a_password(file, lines):
    assert "hunter2" not in complaint(file, f"[cameras.yard]\n{lines}\n")


def test_settings_print_without_their_passwords(file):
    text = (
        STREAM + 'username = "me"\npassword = "hunter2"\n[cameras.b]\nsource = "rtsp://a:hunter2@b"'
    )
    assert "hunter2" not in repr(read(file, text))


VALUES = ["0", "-1", "17", "0.5", "1e999", "9" * 400, '""', '"a"', '"\\u0000"', "true", "[]", "{}"]
VALUES += ["[1, 2]", "[[1]]", "{a = 1}", "2027-01-02", f'"/dev/{"a" * 5000}"']
LINES = re.sub(r"(?m)^#(?=\S)", "", EXAMPLE).splitlines()


@given(st.sampled_from([n for n, line in enumerate(LINES) if re.match(r"\w+ =", line)]), st.data())
def test_any_value_of_any_setting_is_read_or_refused_at_a_line(file, number, data):
    line = f"{LINES[number].partition('=')[0]}= {data.draw(st.sampled_from(VALUES))}"
    try:
        read(file, "\n".join([*LINES[:number], line, *LINES[number + 1 :]]))
    except UsageError as error:
        assert re.match(rf"{file}:\d+: ", str(error))


def test_paths_start_at_the_file(file):
    settings = read(file, 'pack = "mine"\n[cameras.a]\nsource = "clips/a.mp4"')
    assert settings.pack == file.parent / "mine"
    assert settings.cameras["a"].source == str(file.parent / "clips/a.mp4")


def test_options_override_the_file_before_it_is_judged(file):
    text = 'mode = "door"\nstranger_rate = 1e-4\n' + FRONT + "[serial]\nbaud = 9600"
    settings = with_options(file, text, "--serial port --proof card --gpio green=22")
    links = settings.door_links()
    assert (links.serial, links.baud, links.gpio) == ("port", 9600, {"green": 22})
    assert (settings.door_rules().proof, settings.stranger_rate) == ("card", 1e-4)
    assert with_options(file, text, "--mode watch").mode == "watch"
    with pytest.raises(UsageError, match=r"^a zone"):  # no line of the file is to blame
        with_options(file, FRONT + "zone = [0, 0, 1, 1]", "--zone 0 0 2 2")


def test_a_source_option_keeps_its_cameras_mounting_but_not_its_login(file):
    text = STREAM + 'username = "me"\npassword = "hunter2"\nrotation_deg = 90'
    cameras = with_options(file, text, "--source rtsp://other/ --source clip").cameras
    assert {name: (c.address, c.rotation_deg) for name, c in cameras.items()} == {
        "yard": ("rtsp://other/", 90),
        "1": ("clip", 0),
    }


def test_a_door_sees_its_whole_picture_and_the_options_zone_stays_on_its_side(file):
    words = "--mode door --serial port --mirrored --zone 0 0 0.25 1"
    settings = with_options(file, FRONT, words)
    assert settings.door_rules().zone == (0.75, 0, 1, 1)
    assert settings.mountings()["front"].zone == (0, 0, 1, 1)


def test_the_references_examples_are_valid(file):
    blocks = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/configuration.md").read_text(), re.S)
    assert blocks
    for block in blocks:
        read(file, block if "cameras" in tomllib.loads(block) else block + FRONT)
