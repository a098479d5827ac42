"""Photos, videos and folders as they come from phones, sticks and shares, through the commands."""

import shutil
import sys
import unicodedata
from importlib.util import find_spec

import cv2
import numpy as np
import pytest
from PIL import Image

from edge.synthetic.scene import Figure
from tests.tools.media import STORED, cut_off, mark_as_portrait, write_rotated, write_video
from tests.tools.people import ADA, BEN, CY, frame, take, visit
from tests.tools.small_site import run
from tests.tools.system import require

ZOE = "Zoë O'Neil"
CLUTTER = ["Thumbs.db", "desktop.ini", ".DS_Store", "._IMG_1.JPG", "IMG_1.AAE", "Icon\r"]


def picture(image):
    return Image.fromarray(image[..., ::-1].copy())


def rotated(path, image):
    return write_rotated(path.with_suffix(".JPG"), image, 6)


def multi_picture(path, image):
    """The second picture is a preview or a gain map. Here it is someone else, so as to show."""
    exif, path = Image.Exif(), path.with_suffix(".JPEG")
    exif[0x0112] = 8
    first, second = (picture(STORED[8](each)) for each in (image, frame(CY)))
    first.save(path, "MPO", save_all=True, append_images=[second], exif=exif, quality=95)
    return path


def motion_photo(path, image):
    """Android puts a video after the end of the JPEG."""
    video = write_video(path.with_name(".motion.mp4"), visit(CY))
    path = write_rotated(path.with_suffix(".MP.jpg"), image, 1)
    path.write_bytes(path.read_bytes() + video.read_bytes())
    return path


def cmyk(path, image):
    picture(image).convert("CMYK").save(path := path.with_suffix(".jpg"), quality=95)
    return path


def heic(path, image):
    require(find_spec("pillow_heif"), "the extra `heic`")
    from pillow_heif import from_pillow

    exif, path = Image.Exif(), path.with_suffix(".HEIC")
    exif[0x0112] = 6  # As on an iPhone, both this tag and the container then state the turn.
    photo = from_pillow(picture(STORED[6](image)))
    photo.save(path, quality=80, exif=exif.tobytes(), enc_params={"preset": "ultrafast"})
    return path


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    for number, image in enumerate(take(ADA)):
        cv2.imwrite(str(folder / f"{number}.png"), image)
    assert run(folder / "home", "enroll", ZOE, folder).status == 0
    return folder / "home"


def results(home, *words):
    outcome = run(home, *words, "--json")
    assert (outcome.status, outcome.err) == (0, "")
    return outcome.records


@pytest.mark.parametrize("save", [rotated, multi_picture, motion_photo, cmyk, heic])
def test_fc01_fc02_phone_photos_give_the_plain_result(home, tmp_path, save):
    folder = tmp_path / unicodedata.normalize("NFD", "Zoë à la plage")
    folder.mkdir()
    photos = [
        save(folder / f"été {n}", image) for n, image in zip((1, 2, 10), take(ADA), strict=True)
    ]
    plain, brought = results(home, "detect", home.with_name("1.png"), photos[1])
    (face,), (expected,) = brought["faces"], plain["faces"]
    assert np.allclose(face["pupils"], expected["pupils"], atol=1.5)
    assert {r["name"] for r in results(home, "identify", photos[1], folder)} == {ZOE}
    (enrolled,) = results(tmp_path / "home", "enroll", "Ada", *photos)
    assert enrolled["views"] == 3


def test_a_48_megapixel_photo_is_named_with_its_box_in_its_own_pixels(home, tmp_path):
    cv2.imwrite(str(tmp_path / "large.jpg"), cv2.resize(frame(ADA), (8000, 6000)))
    small, large = results(home, "identify", home.with_name("1.png"), tmp_path / "large.jpg")
    assert large["name"] == ZOE
    assert np.allclose(np.array(large["box"]) / 25, small["box"], atol=4)


def test_fc02_heic_that_is_cut_off_or_lacks_its_extra_says_so(home, tmp_path, monkeypatch):
    photo = heic(tmp_path / "Ada", frame(ADA))
    cut = cut_off(shutil.copy(photo, tmp_path / "cut.heic"))
    assert "cut off" in run(home, "identify", cut).err
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    for words in (["detect", photo], ["identify", tmp_path], ["enroll", "Ada", photo]):
        outcome = run(home, *words)
        assert outcome.status == 1 and "pip install pillow-heif" in outcome.err


def test_fc03_fc04_a_tree_from_a_stick_enrols_its_people_and_nobody_else(tmp_path):
    tree, home = tmp_path / "STICK", tmp_path / "home"
    zoe = unicodedata.normalize("NFD", ZOE)
    owners = {zoe: ADA, "Ben Ng/DCIM": BEN, "__MACOSX/Cy": CY, "$RECYCLE.BIN": CY, ".Trashes": CY}
    for name, seed in owners.items():
        (tree / name).mkdir(parents=True)
        for number, image in enumerate(take(seed)):
            rotated(tree / name / f"IMG_{number}", image)
    (tree / "System Volume Information").mkdir()
    for name in CLUTTER:
        for folder in (tree, tree / zoe):
            (folder / name).write_bytes(b"\0\5\x16\7")
    # One Live Photo of a friend has strayed in. With its clip, he would be in the most frames.
    rotated(tree / zoe / "IMG_7", frame(CY))
    write_video(tree / zoe / "IMG_7.mov", visit(CY, 12)).rename(tree / zoe / "IMG_7.MOV")

    enrolled = results(home, "enroll", "--tree", tree)
    assert [(r["name"], r["views"]) for r in enrolled] == [("Ben Ng", 3), (ZOE, 3)]
    named = results(home, "identify", tree / zoe / "IMG_1.JPG", tree / zoe / "IMG_7.MOV")
    assert [r["name"] for r in named] == [ZOE, None]


def test_a_portrait_video_enrols_and_is_named(home, tmp_path):
    poses = [Figure(ADA, x=120, y=160, turn_deg=turn) for turn in range(-18, 19, 9)]
    images = [np.rot90(frame(pose, size=(240, 320))).copy() for pose in poses]
    (tmp_path / "tree/Ada").mkdir(parents=True)
    video = mark_as_portrait(write_video(tmp_path / "tree/Ada/ada.mov", images))
    rotated(video, frame(ADA))  # A photo of the same name does not make it a Live Photo's.
    assert [r["name"] for r in results(home, "identify", video)] == [ZOE]
    assert results(tmp_path / "home", "enroll", "--tree", tmp_path / "tree")[0]["views"] >= 3
