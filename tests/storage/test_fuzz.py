"""A short seeded run of the fuzzer, and one case of each kind that it has found."""

import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from edge import limits
from edge.errors import BackupError, FacespanError, PackError
from edge.gallery.gallery import Gallery
from edge.networks import Network
from edge.packs.pack import Pack, write_pack
from tests.storage.apart import rig
from tests.storage.forgeries import (
    GONE,
    BackupForger,
    PackForger,
    RecordingForger,
    at,
    network,
    npy_claiming,
    with_value,
)
from tests.tools.media import png_claiming


def test_forged_files_are_used_or_refused_within_bounds():
    for outcomes in rig("fuzz", 30).values():
        assert outcomes.keys() == {"done", "refused"}


def changed(parts, path, value):
    return with_value(parts, path, value(at(parts, path)) if callable(value) else value)


def adding(arrays):
    return ["arrays"], lambda old: old | arrays


@pytest.fixture(scope="module")
def packs(tmp_path_factory):
    return PackForger(tmp_path_factory.mktemp("packs"))


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (["arrays", "spots.pupil"], npy_claiming("{'descr':"), "not a plain array"),
        (["arrays", "spots.pupil"], npy_claiming("{[]:1}"), "not a plain array"),
        (["arrays", "spots.pupil"], lambda old: old[:, :1], "pupil pattern"),  # read past its end
        (["arrays", "spots.pupil"], lambda old: old[0], "pupil pattern"),
        (["arrays", "locator.scales"], lambda old: old.astype(">f4"), "little-endian"),
        (["arrays", "locator.scales"], np.asfortranarray, "C order"),
        (["arrays", "locator.scales"], lambda old: old * math.nan, "malformed"),
        (*adding(network("scanner", [[1 << 14, 4, 1, 0, 0]])), "too large"),
        (*adding(network("scanner", [[16, 4, 1, 1, 0]] + [[16, 1, 1, 1, 0]] * 3000)), "malformed"),
        (*adding(network("features", [[32, 64, 1, 0, 0]])), "do not fit"),
        (["settings", "features", "kind"], "gradient", "do not fit"),
        (["arrays", "matching.constraints"], np.zeros_like, "weighted"),
        (["settings", "matching", "prior_people"], -1e9, "prior_people"),
        (["settings", "matching", "reference_dimensions"], 1e15, "whole number"),
        (["settings", "matching", "t"], 2**63, "whole number"),
        (["settings", "calibration", "sizes", 1], 10**400, "size"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_pack_with_right_checksums_and_wrong_contents(packs, tmp_path, path, value, cause):
    with pytest.raises(PackError, match=cause):
        packs.use(changed(packs.parts, path, value), tmp_path)


def test_an_onnx_pack_cannot_ask_for_a_huge_input(packs, tmp_path):
    onnx = {
        "onnx": np.zeros(9, "u1"),
        "colours": np.eye(3, 4, dtype="f4"),
        "size": np.array([10**5]),
    }
    parts = changed(packs.parts, *adding({f"features.{n}": array for n, array in onnx.items()}))
    with pytest.raises(PackError, match="malformed"):
        packs.use(with_value(parts, ["settings", "features", "kind"], "onnx"), tmp_path)


def test_a_locator_that_puts_all_points_in_one_place_finds_nobody(packs, tmp_path, capsys):
    arrays = network("locator", [[16, 64, 1, 0, 0]], gain=0)
    arrays["locator.scales"][0, 16 + 14] = 50  # sure that it is a face
    packs.use(changed(packs.parts, *adding(arrays)), tmp_path)
    assert "no face found" in capsys.readouterr().out


SIDE = st.integers(1, 20)
FIRST_LAYER = st.tuples(st.just(16), st.sampled_from([4, 8]), st.integers(1, 9), st.integers(0, 1))
LAYER = st.tuples(
    st.sampled_from([16, 48]), st.integers(1, 4), st.integers(1, 3), st.integers(0, 1)
)
BLOCK = st.just([[16, 3, 1, 1, 0], [16, 3, 1, 1, 1]])


@given(FIRST_LAYER, BLOCK | st.just([]), st.lists(LAYER, max_size=2), SIDE, SIDE)
def test_a_network_that_is_accepted_stays_inside_its_memory(
    tmp_path_factory, first, block, rest, height, width
):
    layers = [[*first, 0], *block, *([*layer, 0] for layer in rest)]
    write_pack(folder := tmp_path_factory.mktemp("pack"), {}, network("any", layers))
    try:
        laid_out = Network(Pack.load(folder), "any", height + 4, width + 4)
    except PackError:
        assume(False)
    for channels, rows, row_bytes, line_bytes, output, skipped, *span in laid_out._steps.tolist():
        windows, targets = laid_out._places[:, slice(*span)]
        assert min(windows.min(), targets.min()) >= 0
        assert windows.max() + (rows - 1) * line_bytes + row_bytes <= laid_out._maps.size
        room = laid_out._flat_output.size if output < 0 else laid_out._maps.size - output
        assert targets.max() + channels <= room and (output < 0 or skipped < output)


@pytest.fixture(scope="module")
def backups(tmp_path_factory):
    return BackupForger(tmp_path_factory.mktemp("backups"))


ADA = [0, "roster", "entries", 0]


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ([0], b"[" * 100_000, "not JSON"),
        ([0], b"[" + b"[]," * limits.MAX_JSON_VALUES + b"0]", "values"),
        ([0, "made_s"], 1e15, "made_s"),
        ([0, "keys"], {"../../x.key": "00"}, "keys"),
        ([0, "roster", "zone"], "Mars/Olympus", "time zone"),
        ([0, "roster", "last_person_id"], 1, "id out twice"),
        ([*ADA, "id"], 2, "one id"),
        ([*ADA, "name"], "Ada\nCy", "name"),
        ([*ADA, "key"], "00", "key"),
        ([*ADA, "rights", "card", "bits"], GONE, "card"),
        ([*ADA, "rights", "schedule", 0, 0], [9], "schedule"),
        ([1], lambda crop: crop[:-999], "crop"),
        ([1], lambda crop: crop[:60] + png_claiming(10_000, 10_000), "crop"),
        ([1], lambda crop: bytes(60) + crop[60:], "crop"),  # all points in one place
        ([*ADA, "rights", "schedule", 0, 0], [0, 2, 2, 3], "schedule"),
        ([3, 0, "card"], "none", "card"),
        ([3, 0, "kind"], "new", "kind"),
        ([3, 0, "score"], "high", "score"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_sealed_backup_with_wrong_contents_restores_nothing(
    backups, tmp_path, path, value, cause
):
    with pytest.raises(BackupError, match=f"is damaged, or from a later facespan: .*{cause}"):
        backups.use(changed(backups.parts, path, value), tmp_path)
    with Gallery(tmp_path / "home") as gallery:
        assert gallery.people() == []


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    return RecordingForger(tmp_path_factory.mktemp("recordings"))


@pytest.mark.parametrize(
    ("kind", "path", "value", "cause"),
    [
        ("setup", [1], [], "damaged"),
        ("setup", [1, "labels"], {}, "settings"),
        ("setup", [1, "report_hz"], "x", "settings"),
        ("people", [2, 0, 0], "x", "people"),
        ("person", [1, "crops"], 10**400, "person"),
        ("crop", [2], lambda crop: crop[:99], "crop"),
        ("frame", [1, "camera"], "other", "camera"),
        ("frame", [1, "at_s"], 1e15, "at_s"),  # too late for the video's clock to advance
        ("frame", [2], b"", "a frame"),
        ("frame", [2], png_claiming(10_000, 10_000), "too large"),
        ("command", [2], ["ENROLL", 1, [1]], "message"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_recording_with_wrong_contents(recordings, tmp_path, kind, path, value, cause):
    place = [part[0] for part in recordings.parts].index(kind)
    with pytest.raises(FacespanError, match=cause):
        recordings.use(changed(recordings.parts, [place, *path], value), tmp_path, show=True)
