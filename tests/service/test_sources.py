import io
import os
import random
import socket
import subprocess
import sys
import threading
import time

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from edge import limits
from edge.errors import SourceError
from firmware_host.sources.credentials import hide_credentials
from firmware_host.sources.feed import Feed, sample
from firmware_host.sources.files import pictures_below
from firmware_host.sources.frame import Frame
from firmware_host.sources.photos import decode_photo, read_photo
from firmware_host.sources.picamera import to_bgr
from firmware_host.sources.source import Source, open_source
from tests.tools.media import (
    BAD_FILES,
    bad_file,
    cut_off,
    mark_as_portrait,
    png_claiming,
    scene,
    write_rotated,
    write_video,
)
from tests.tools.system import wait_for

CONTAINERS = [("mp4", "mp4v"), ("avi", "MJPG"), ("mkv", "mp4v"), ("mpg", "PIM1"), ("vob", "MPG2")]
CONTAINERS += [("ts", "MPG2"), ("m2ts", "MPG2"), ("flv", "FLV1")]


def frames_of(path, fps=10):
    return list(open_source(str(path), fps).frames())


def refusal(path):
    with pytest.raises(SourceError) as caught:
        frames_of(path)
    return str(caught.value)


def difference(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).mean()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_fc01_a_rotated_photo_decodes_upright_from_path_or_bytes(tmp_path, orientation):
    path = write_rotated(tmp_path / "IMG.JPG", scene(), orientation)
    assert difference(read_photo(path), scene()) < 4
    np.testing.assert_array_equal(read_photo(path), decode_photo(path.read_bytes()))


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [("RGBA", "png"), ("P", "png"), ("CMYK", "jpg"), ("RGB", "webp"), ("RGB", "tif"), ("P", "gif")],
)
def test_fc02_unusual_colour_pixels_give_the_same_picture(tmp_path, mode, suffix):
    photo = Image.fromarray(scene()[..., ::-1].copy()).convert(mode, palette=Image.Palette.ADAPTIVE)
    photo.save(tmp_path / f"a.{suffix}")
    assert difference(read_photo(tmp_path / f"a.{suffix}"), scene()) < 6


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("image", [scene(), scene()[..., 0]], ids=["colour", "grey"])
def test_fc02_16_bit_pixels_are_scaled_not_wrapped(tmp_path, image, suffix):
    cv2.imwrite(str(tmp_path / f"a.{suffix}"), image.astype(np.uint16) * 256 + 77)
    np.testing.assert_array_equal(read_photo(tmp_path / f"a.{suffix}"), image)


@pytest.mark.parametrize(("name", "cause"), BAD_FILES.items())
def test_fc02_an_unreadable_file_is_named_with_its_cause(tmp_path, name, cause):
    path = bad_file(tmp_path, name)
    message = refusal(path)
    assert message.startswith(f"{path}: ") and cause in message.removeprefix(str(path))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "BMP", "GIF", "PPM", "WEBP", "TIFF"])
def test_fc02_a_mangled_photo_is_pixels_or_a_refusal(kind, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PHOTO_PIXELS", 10**6)
    stream, chance, refused = io.BytesIO(), random.Random(2), 0
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "Maker", 0x011A: 72.0})
    Image.fromarray(scene()).save(stream, kind, exif=exif)
    for _ in range(150):
        data = bytearray(stream.getvalue())
        for _ in range(3):
            data[chance.randrange(200)] = chance.randrange(256)
        try:
            assert decode_photo(bytes(data[: chance.choice([None, 300])])).dtype == np.uint8
        except SourceError:
            refused += 1
    assert 50 < refused <= 150


def test_fc02_a_png_with_a_hole_in_it_is_refused():
    data = cv2.imencode(".png", scene(size=(320, 240)))[1].tobytes()
    middle = len(data) // 2
    with pytest.raises(SourceError, match="checksum"):
        decode_photo(data[:middle] + bytes(200) + data[middle + 200 :])


@pytest.mark.parametrize("side", [11_000, 60_000])
def test_a_huge_photo_is_refused_by_its_header(side):
    with pytest.raises(SourceError, match="over 120 megapixels"):
        decode_photo(png_claiming(side, side))


def test_a_pipe_device_or_playlist_is_refused_without_being_followed(tmp_path):
    os.mkfifo(tmp_path / "pipe.jpg")
    assert "pipe" in refusal(tmp_path / "pipe.jpg") and "device" in refusal("/dev/null")
    write_video(tmp_path / "other.avi", [scene()] * 3)
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.avi\n")
    assert "not a photo or video" in refusal(tmp_path / "list.mp4")


def test_a_folder_is_one_clip_in_natural_order_without_the_clutter(tmp_path):
    names = ["f.png", "f1.png", "F2.PNG", "f10.png", "f10 b.png"]
    for number, name in enumerate(names):
        cv2.imwrite(str(tmp_path / name), scene(number, (40 + number, 30)))
    for clutter in ("Thumbs.db", ".DS_Store", "._f1.png", "f1.xmp"):
        (tmp_path / clutter).write_text("not a photo")
    frames = frames_of(tmp_path, fps=4)
    assert [(f.image.shape[1], f.captured_s) for f in frames] == [(40 + n, n / 4) for n in range(5)]


def test_a_folder_with_no_photo_or_a_bad_one_is_refused(tmp_path):
    assert "no photos" in refusal(tmp_path)
    assert "phone.HEIC" in refusal(bad_file(tmp_path, "phone.HEIC").parent)


def test_a_tree_is_searched_to_the_bottom_but_not_round_a_loop(tmp_path):
    files = [tmp_path / "2" / "b.jpg", tmp_path / "10" / "a.MP4"]
    for file in files:
        file.parent.mkdir()
        file.touch()
    assert pictures_below(tmp_path) == files
    (tmp_path / "loop").symlink_to(tmp_path)
    with pytest.raises(SourceError, match="nested"):
        pictures_below(tmp_path)


@pytest.mark.parametrize(("suffix", "codec"), CONTAINERS)
def test_a_video_plays_whole_on_its_own_clock_and_is_refused_when_cut(tmp_path, suffix, codec):
    images = [scene(seed) for seed in range(30)]
    path = write_video(tmp_path / f"clip.{suffix}", images, codec=codec)
    path = path.rename(tmp_path / f"Zoë 100%d.{suffix.upper()}")
    frames = frames_of(path)
    assert [f.captured_s for f in frames] == pytest.approx([n / 25 for n in range(30)], abs=0.041)
    assert difference(frames[0].image, images[0]) < 8
    assert "the video is cut off" in refusal(cut_off(path))


def test_portrait_phone_video_is_turned_upright(tmp_path):
    path = write_video(tmp_path / "phone.mp4", [np.rot90(scene()).copy()] * 3)
    assert difference(frames_of(mark_as_portrait(path))[0].image, scene()) < 8


def test_a_video_that_is_too_large_or_unsafely_named_is_refused(tmp_path, monkeypatch):
    path = write_video(tmp_path / "a.avi", [scene()] * 3)
    monkeypatch.setattr(limits, "MAX_VIDEO_PIXELS", 96 * 64 - 1)
    assert "megapixels" in refusal(path)
    assert "UTF-8" in refusal(path.rename(tmp_path / os.fsdecode(b"\xff.avi")))


@pytest.mark.parametrize(
    ("name", "order"),
    [("RGB888", "BGR"), ("BGR888", "RGB"), ("XRGB8888", "BGRX"), ("XBGR8888", "RGBX")],
)
@pytest.mark.parametrize("padding", [0, 32])
def test_fc14_every_camera_layout_gives_the_same_pixels(name, order, padding):
    planes = dict(zip("BGRX", [*cv2.split(scene()), np.full((64, 96), 255, np.uint8)], strict=True))
    rows = np.pad(np.dstack([planes[c] for c in order]).reshape(64, -1), ((0, 0), (0, padding)))
    stream = {"format": name, "size": (96, 64), "stride": rows.shape[1]}
    np.testing.assert_array_equal(to_bgr(rows.ravel(), stream), scene())


@pytest.mark.parametrize(
    ("module", "remedy"),
    [
        ("raise ValueError('numpy.dtype size changed')", "another NumPy.*'numpy<2'"),
        ("import a_missing_libcamera", "apt install python3-picamera2"),
    ],
)
def test_fc23_a_failed_import_names_its_remedy(tmp_path, monkeypatch, module, remedy):
    (tmp_path / "picamera2.py").write_text(module)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(SourceError, match=remedy):
        list(sample(open_source("picamera2:0", 10), 1))
    assert len(frames_of(write_video(tmp_path / "a.avi", [scene()] * 3))) == 3


@given(st.text(min_size=1, max_size=20))
def test_no_password_survives_in_a_label(text):
    assert hide_credentials(f"rtsp://admin:{text}@cam:554/one") == "rtsp://***@cam:554/one"


def test_a_login_in_the_path_or_query_is_hidden_too():
    hidden = hide_credentials("rtsp://cam/user=me&password=hunter2&channel=1?token=hunter2")
    assert hidden == "rtsp://cam/user=***&password=***&channel=1?token=***"


def test_a_refused_stream_is_reported_without_its_password(request):
    script = (
        "import sys; from tests.service.test_sources import refusal; print(refusal(sys.argv[1]))"
    )
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{not_listening.getsockname()[1]}/one"
        done = subprocess.run(
            [sys.executable, "-c", script, f"rtsp://admin:hunt@er2@{address}"],
            capture_output=True,
            text=True,
            cwd=request.config.rootpath,
        )
    assert done.stdout.startswith(f"rtsp://***@{address}: the stream will not open")
    assert (done.stdout.count("\n"), done.stderr) == (1, "")


def counting_camera(frames, release):
    def read():
        for number in range(frames):
            yield Frame(np.full((2, 2), number, np.uint8), time.monotonic())
        sent.set()
        release.wait(10)

    sent = threading.Event()
    return Source("cam", True, read), sent


def test_fc11_a_camera_gives_only_its_newest_frame_and_a_hang_is_reported(monkeypatch):
    monkeypatch.setattr(limits, "CAMERA_TIMEOUT_S", 0.05)
    camera, sent = counting_camera(10, release := threading.Event())
    with Feed(camera, threading.Event()) as feed:
        assert sent.wait(10)
        assert feed.take().image[0, 0] == 9
        time.sleep(0.1)
        with pytest.raises(SourceError, match="cam: the camera sends no frames"):
            feed.take()
        release.set()


def test_a_camera_is_sampled_for_a_while_and_then_released():
    def read():
        try:
            while True:
                time.sleep(0.01)
                yield Frame(scene(), time.monotonic())
        finally:
            released.append(time.monotonic())

    released = []
    frames = list(sample(Source("cam", True, read), 0.3))
    assert wait_for(lambda: released)[0] - frames[0].captured_s >= 0.3
    assert len(frames) <= 0.3 / 0.01 + 4  # a slow machine gets fewer, never more


def test_a_file_feed_gives_every_frame_and_none_early(tmp_path):
    for number in range(6):
        cv2.imwrite(str(tmp_path / f"{number}.png"), np.full((8, 8), number, np.uint8))
    started_s, frames = time.monotonic(), []
    with Feed(open_source(str(tmp_path), 20), threading.Event()) as feed:
        while not feed.finished:
            time.sleep(0.12 if len(frames) == 1 else 0.002)
            frames += filter(None, [feed.take()])
    assert [frame.image[0, 0] for frame in frames] == list(range(6))
    assert all(frame.captured_s >= started_s + n / 20 for n, frame in enumerate(frames))
