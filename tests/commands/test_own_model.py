"""`facespan pack`: someone else's ONNX model in place of our features."""

import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import cv2
import numpy as np
import pytest

from edge import limits
from edge.deciding.calibrate import Subject, best_tries, trial_of
from edge.deciding.calibration import stretched
from edge.deciding.method import Method, unit
from edge.errors import DatasetError
from edge.features.onnx import OnnxFeatures
from edge.finding.finder import Finder
from edge.model import Model
from edge.packs import known
from edge.packs.own_model import Thresholds, thresholds_from
from edge.packs.pack import DEFAULT_FOLDER, Pack
from edge.picture import Picture
from edge.synthetic.clips import posing
from edge.synthetic.people import DISTINCT
from edge.synthetic.scene import Figure, render
from facespan import Recognizer
from facespan.cli.main import main
from firmware_host.recognition.packs import open_pack
from tests.tools.command import facespan

INPUT = [
    "--size=112",
    "--channels=rgb",
    "--mean=123.675,116.28,103.53",
    "--std=58.395,57.12,57.375",
]
ADA, BEN, STRANGER = DISTINCT[:3]


@pytest.fixture(autouse=True)
def no_chosen_pack(monkeypatch):
    monkeypatch.delenv("FACESPAN_PACK", raising=False)


@pytest.fixture
def model(shared):
    return shared / "models/mobilefacenet.onnx"


@pytest.fixture
def unknown_model(model, tmp_path):
    """The same network with a doc string added, and so with another checksum."""
    (file := tmp_path / "mine.onnx").write_bytes(model.read_bytes() + b"\x32\x04mine")
    return file


@pytest.fixture
def hub(tmp_path, monkeypatch):
    (folder := tmp_path / "hub").mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(known, "SFACE", known.MOBILEFACENET._replace(hub_path="model.onnx"))
        yield folder
        server.shutdown()


def names(home, **settings):
    frame = render(
        [Figure(s, 80 + 160 * n) for n, s in enumerate([ADA, BEN, STRANGER])], (480, 240)
    )
    with Recognizer(home, **settings) as recognizer:
        tracks = recognizer.process(frame, 0.0)
    return [track.name for track in sorted(tracks, key=lambda track: track.box)]


def enrol(home, name, seed, **settings):
    with Recognizer(home, **settings) as recognizer:
        assert recognizer.enroll(name, posing(seed, 3)).enrolled


def test_changing_pack_keeps_everyone_enrolled(shared, tmp_path):
    home = tmp_path / "home"
    enrol(home, "Ada", ADA)
    done = facespan(home, "pack", shared / "models", "--json")
    assert (done.status, done.records[0]["model"]) == (0, "MobileFaceNet")
    assert open_pack(home).settings["features"]["kind"] == "onnx"
    enrol(home, "Ben", BEN)
    assert names(home) == ["Ada", "Ben", None]

    assert facespan(home, "pack", "--default").status == 0
    assert facespan(home, "pack", "--json").records[0]["pack"] == str(DEFAULT_FOLDER)
    assert names(home) == ["Ada", "Ben", None]


def test_the_option_beats_the_variable_which_beats_the_home(model, tmp_path, monkeypatch):
    home, other = tmp_path / "home", tmp_path / "other"
    assert main(["--home", str(home), "pack", str(model), "-o", str(other)]) == 0
    assert not home.exists()
    assert main(["--home", str(home), "pack", str(model)]) == 0
    assert home.stat().st_mode & 0o077 == 0
    assert open_pack(home).folder == home / "pack"
    monkeypatch.setenv("FACESPAN_PACK", str(other))
    assert open_pack(home).folder == other
    assert open_pack(home, DEFAULT_FOLDER).folder == DEFAULT_FOLDER


def test_the_features_are_those_of_the_models_own_runtime(model):
    pytest.importorskip("onnxruntime")
    from training.data.teacher import Teacher

    frame, peer = render([Figure(ADA, roll_deg=10)]), Teacher(model.parent)
    (face,) = Finder(Pack.load()).find(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY))
    features = OnnxFeatures.of_file(model.read_bytes(), known.MOBILEFACENET.expects)
    for image in (frame, frame[..., 1].copy()):
        ours = features(Picture(image), face)
        theirs = peer.embed(peer.align(image, np.c_[face.points.real, face.points.imag]))
        assert ours @ theirs / np.linalg.norm(ours) > 0.998


def test_a_smeared_frame_in_each_set_does_not_make_two_people_one():
    method, calibration, _ = Thresholds.shipped_for(known.MOBILEFACENET)
    ada, ben, smear = map(unit, np.random.default_rng(0).normal(size=(3, 128)))
    sets = [np.array([face] * 3 + [smear], np.float32) for face in (ada, ben)]
    trials = [trial_of(method, Subject(views, views)) for views in sets]
    own, others = best_tries(method, method.constraints, trials, trials)[0]
    assert stretched(others) < calibration.level(1, 1e-3) < stretched(own)


def test_a_small_gallery_keeps_its_rate_in_the_most_alike_group():
    pytest.importorskip("onnxruntime")
    from training.features.known import calibration_of

    rng, method = np.random.default_rng(0), Method(np.eye(128, dtype=np.float32)[None], 1, 1)

    def group(likeness):
        faces = (unit(face)[None] for face in rng.normal(likeness, 1, (150, 128)))
        return [Subject(face, face) for face in faces]

    groups = [group(0.35), *(group(0) for _ in range(9))]
    calibration = calibration_of(method, [groups], groups, seed=0)
    faces = np.vstack([subject.visit for subject in group(0.35)])
    cosines = (faces @ faces.T)[np.triu_indices(len(faces), 1)]
    assert np.mean(cosines > np.tanh(calibration.level(1, 1e-2))) < 2e-2
    assert np.mean(cosines > np.tanh(calibration.level(200, 1e-2))) > 2e-2  # Pooled, it would not.


def test_the_shipped_threshold_never_falls_as_people_are_added():
    calibration = Thresholds.shipped_for(known.MOBILEFACENET).calibration
    levels = [calibration.level(people, 1e-3 / people) for people in range(1, 1001)]
    assert levels == sorted(levels)


def test_an_unknown_model_is_calibrated_on_the_users_photos(shared, model, unknown_model, tmp_path):
    (faces := tmp_path / "faces").mkdir()
    for number, photo in enumerate(sorted(shared.glob("data/lfw_strangers/*/*/*"))[:250]):
        (faces / f"{number}{photo.suffix}").symlink_to(photo)
    home, shipped = tmp_path / "home", tmp_path / "shipped"
    done = facespan(home, "pack", unknown_model, *INPUT, "--faces", faces)
    assert done.status == 0, done.err
    enrol(home, "Ada", ADA)
    assert names(home) == ["Ada", None, None]

    assert main(["pack", str(model), "-o", str(shipped)]) == 0
    mine, theirs = Model(open_pack(home)), Model(Pack.load(shipped))
    assert mine.cache_key != theirs.cache_key
    assert 0.9 < mine.calibration.level(1, 1e-5) / theirs.calibration.level(1, 1e-5) < 1.5


@pytest.mark.parametrize(
    ("seeds", "complaint"), [([ADA, BEN] * 20, "nobody is in two photos"), ([], "only 0 of")]
)
def test_photos_that_cannot_give_thresholds_are_refused(model, monkeypatch, seeds, complaint):
    monkeypatch.setattr(limits, "MIN_CALIBRATION_FACES", 40)
    crowd = render([Figure(ADA, 80), Figure(BEN, 240)])
    photos = [render([]), crowd, *(render([Figure(seed)]) for seed in seeds)]
    features = OnnxFeatures.of_file(model.read_bytes(), known.MOBILEFACENET.expects)
    with pytest.raises(DatasetError, match=complaint):
        thresholds_from(photos, Finder(Pack.load()), features)


def test_bad_input_gets_one_line_and_no_pack(shared, model, unknown_model, tmp_path, capfd):
    (tmp_path / "cut.onnx").write_bytes(model.read_bytes()[:100_000])
    (tmp_path / "empty.onnx").touch()
    (tmp_path / "none").mkdir()
    full = [*INPUT, "--faces", shared / "data/lfw_strangers"]
    for words, status, cause in [
        ([unknown_model], 2, "--channels, --mean and --std"),
        ([unknown_model, *INPUT], 2, "at least 200 different people"),
        ([model, *INPUT, "--channels=bgr"], 2, "no thresholds"),
        ([model, *INPUT, "--std=0"], 2, "--std must be"),
        ([model, "--mean", "nan"], 2, "one or three numbers"),
        ([model, "--default"], 2, "only one of"),
        (["--download"], 2, "--faces DIR"),
        (["--faces", tmp_path], 2, "needs a MODEL"),
        ([model, "--faces", tmp_path / "none"], 1, "holds 0 photos"),
        ([model, "-o", DEFAULT_FOLDER], 1, "is the default pack"),
        ([tmp_path], 1, "holds 3 .onnx models"),
        ([tmp_path / "none"], 1, "holds no .onnx file"),
        ([tmp_path / "missing.onnx"], 1, "No such file"),
        ([tmp_path / "empty.onnx"], 1, "is empty"),
        ([tmp_path / "cut.onnx", *full], 1, "cannot read the model"),
        ([model.with_name("yunet_n.onnx"), *full], 1, "the model"),  # OpenCV 4 cannot read it.
    ]:
        assert main(["--home", str(tmp_path / "home"), "pack", *map(str, words)]) == status, words
        out, err = capfd.readouterr()
        assert (out, err.count("\n")) == ("", 1), err
        assert cause in err
    assert not (tmp_path / "home").exists()


def test_a_download_is_used_only_if_its_checksum_is_right(model, hub, tmp_path, capsys):
    words = ["pack", "--download", "--json", "-o", str(tmp_path / "pack")]
    assert main(words) == 1
    assert "HTTP Error 404" in capsys.readouterr().err
    (hub / "model.onnx").write_bytes(model.read_bytes()[:-1])
    assert main(words) == 1
    assert "checksum differs" in capsys.readouterr().err
    assert not (tmp_path / "pack").exists()

    (hub / "model.onnx").write_bytes(model.read_bytes())
    assert main(words) == 0
    assert json.loads(capsys.readouterr().out)["features"] == "onnx"
    assert Pack.load(tmp_path / "pack").array("features.onnx").tobytes() == model.read_bytes()
