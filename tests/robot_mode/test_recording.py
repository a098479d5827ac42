"""The files of `--record` and `--show`, on good disks and bad."""

import resource
import shutil
import signal

import cv2
import numpy as np
import pytest

from edge import limits
from edge.camera import Camera, Lens
from edge.errors import RecordingError
from edge.gallery.gallery import Gallery
from edge.results import Track
from firmware_host.recording import lettering
from firmware_host.recording.entries import SIGNATURE, EntryWriter, read_entries
from firmware_host.recording.people import key_of, opened
from firmware_host.recording.recorder import Recorder, Setup
from firmware_host.recording.video import FPS, NAMED, POINT, Mark, Video, annotated
from firmware_host.sources.frame import Frame
from tests.tools.system import require

GREY = np.full((240, 320), 128, np.uint8)


def mark(name, box=(100, 80, 60, 60)):
    return Mark(Track(1, name, 0.9, "match", box, 1), [(120, 100)], True)


def write(path, count, size=10):
    with EntryWriter(path) as writer:
        for number in range(count):
            writer.add("tick", {"number": number}, lambda: bytes(size))
    return path


def numbers(path):
    return [entry.facts["number"] for entry in read_entries(path)]


def frames_of(path):
    video = cv2.VideoCapture(str(path))
    return [image for _, image in iter(lambda: (video.grab() or None) and video.retrieve(), None)]


def test_fc21_cut_anywhere_a_recording_gives_its_whole_entries(tmp_path):
    data, counts = write(tmp_path / "whole", 3).read_bytes(), []
    for length in range(len(SIGNATURE), len(data) + 1):
        (tmp_path / "cut").write_bytes(data[:length])
        counts.append(len(found := numbers(tmp_path / "cut")))
        assert found == [0, 1, 2][: len(found)]
    assert counts == sorted(counts) and set(counts) == {0, 1, 2, 3}


def test_fc21_no_flipped_byte_goes_unremarked(tmp_path, caplog):
    data = write(tmp_path / "whole", 2).read_bytes()
    for at in range(len(data)):
        (tmp_path / "bad").write_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
        caplog.clear()
        try:
            found = numbers(tmp_path / "bad")
        except RecordingError:
            continue
        assert "cut short" in caplog.text and found == [0, 1][: len(found)]


def test_fc21_a_failed_write_stops_the_recording_once_and_spares_what_it_has(tmp_path, caplog):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_500_000, before[1]))
    try:
        write(tmp_path / "run", 20, 1_000_000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)
    assert caplog.text.count("stopped recording") == 1
    assert numbers(tmp_path / "run") == list(range(10))


def test_a_recording_is_bounded(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(limits, "MAX_RECORDING_BYTES", 5000)
    assert write(tmp_path / "run", 100, 1000).stat().st_size < 6100
    assert "it has reached" in caplog.text


def test_fc21_neither_file_takes_the_last_of_the_disk(tmp_path, monkeypatch, caplog):
    with Video(tmp_path / "a.mp4", {"1": Camera()}) as video:
        for number in range(20):
            if number == 10:
                monkeypatch.setattr(limits, "MIN_FREE_DISK_BYTES", 1 << 60)
            video.add("1", Frame(GREY, number / FPS), [])
    assert caplog.text.count("MB free") == 1
    assert len(frames_of(tmp_path / "a.mp4")) == 9
    with pytest.raises(RecordingError, match="MB free"):
        EntryWriter(tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_the_cameras_mountings_and_a_grey_frame_come_back_as_they_were(tmp_path):
    lens = Lens((320, 240), [[300, 0, 160], [0, 300, 120], [0, 0, 1]], [0.1, 0, 0, 0])
    cameras = {"eye": Camera(rotation_deg=90, mirrored=True, lens=lens, zone=(0, 0, 0.5, 1))}
    setup = Setup("robot", "pack", 1e-3, False, cameras, {"eye": "clip"}, [], 20)
    with Gallery(tmp_path) as gallery, Recorder(tmp_path / "run", setup, gallery) as recorder:
        recorder.frame("eye", Frame(GREY, 1.0), 5.0)
        key = key_of(gallery)
    first, second = read_entries(tmp_path / "run")
    assert Setup.from_plain(first.facts) == setup
    with pytest.raises(RecordingError, match="another release"):
        Setup.from_plain({**first.facts, "later": 1})
    image = cv2.imdecode(np.frombuffer(opened(key, second), np.uint8), cv2.IMREAD_UNCHANGED)
    assert np.array_equal(image, GREY)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".AVI"])
def test_the_video_plays_in_real_time_upright_with_the_marks_in_place(tmp_path, suffix):
    with Video(tmp_path / f"a{suffix}", {"1": Camera(rotation_deg=90)}) as video:
        for captured_s in 100.0, 100.2, 100.5, 3600.0:  # a pause is cut to a second
            video.add("1", Frame(GREY, captured_s), [mark("Ada")])
    frames = frames_of(tmp_path / f"a{suffix}")
    assert len(frames) == 1.5 * FPS + 1
    assert frames[-1].shape == (640, 480, 3)
    assert frames[-1][220, 200].tolist() == pytest.approx(NAMED, abs=40)
    assert frames[-1][200, 240].tolist() == pytest.approx(POINT, abs=60)


@pytest.mark.parametrize("box", [(-30, -30, 60, 60), (300, 220, 60, 60)])
def test_fc04_the_longest_name_is_drawn_at_any_edge_and_the_frame_is_left_alone(box):
    image = np.dstack([GREY] * 3)
    picture = annotated(image, [mark("W" * limits.MAX_NAME_BYTES, box)], (320, 240))
    assert (picture == NAMED).all(axis=2).any(axis=0).mean() > 0.9
    assert (image == 128).all()


def test_fc04_names_are_drawn_in_their_own_letters_or_else_spelt_out(monkeypatch, caplog):
    def is_spelt_out(name):
        lettering.lettering.cache_clear()
        lettering._font_for.cache_clear()
        escaped = name.encode("ascii", "backslashreplace").decode()
        return np.array_equal(lettering.lettering(name, 15), lettering.lettering(escaped, 15))

    require(shutil.which("fc-match"), "fontconfig and fonts-dejavu-core")
    assert not is_spelt_out("Zoë Ελένη Жанна") and not caplog.text
    assert is_spelt_out("Ada \U00050000")  # unassigned, so in no font
    monkeypatch.setenv("PATH", "")
    assert is_spelt_out("李明") and "install fontconfig" in caplog.text
    lettering.lettering.cache_clear()
    lettering._font_for.cache_clear()
