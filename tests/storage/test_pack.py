import json
import os

import numpy as np
import pytest

from edge.errors import PackError
from edge.packs.pack import Pack, write_pack
from tests.tools.faults import disk_full_after

SETTINGS = {"threshold": 0.5, "finder": {"strides": [8, 16]}}
ARRAYS = {
    "finder.weights": np.arange(12, dtype=np.int8).reshape(3, 4),
    "features.basis": np.asfortranarray(np.eye(3, 2, dtype=np.float32)),
    "features.none": np.zeros((0, 3), np.float32),
    "features.scale": np.array(2.5),
}


@pytest.fixture
def folder(tmp_path):
    write_pack(tmp_path / "pack", SETTINGS, ARRAYS)
    return tmp_path / "pack"


def refusal(folder):
    with pytest.raises(PackError) as caught:
        Pack.load(folder)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_round_trip_gives_mapped_read_only_arrays(folder):
    pack = Pack.load(folder)
    assert (pack.settings, pack.names, pack.folder) == (SETTINGS, tuple(sorted(ARRAYS)), folder)
    for name, expected in ARRAYS.items():
        array = pack.array(name)
        assert (array.dtype, array.shape) == (expected.dtype, expected.shape)
        np.testing.assert_array_equal(array, expected)
        assert type(array) is np.ndarray and isinstance(array.base, np.memmap)
        assert array.flags.c_contiguous and not array.flags.writeable
    with pytest.raises(PackError, match="no array 'cohort'"):
        pack.array("cohort")


def test_rewriting_changes_only_its_own_fingerprints_and_spares_open_packs(folder):
    (folder / "NOTICE").write_text("terms")
    old = Pack.load(folder)
    write_pack(folder, {}, {**ARRAYS, "finder.weights": np.ones(3)})
    new = Pack.load(folder)
    assert old.fingerprint("features.") == new.fingerprint("features.")
    assert old.fingerprint("finder.") != new.fingerprint("finder.")
    assert old.fingerprint() != new.fingerprint()
    assert old.array("finder.weights").sum() == 66
    assert len(list(folder.glob("*.npy"))) == len(ARRAYS)
    assert (folder / "NOTICE").read_text() == "terms"


def test_fc21_any_flipped_byte_is_reported(folder):
    for file in sorted(folder.iterdir()):
        good = file.read_bytes()
        for at in range(len(good)):
            file.write_bytes(good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :])
            assert str(folder) in refusal(folder)
        file.write_bytes(good)


@pytest.mark.parametrize("pattern", ["manifest.json", "finder.*"])
@pytest.mark.parametrize("keep", [0, 100, None])
def test_fc21_a_cut_off_or_missing_file_is_named(folder, pattern, keep):
    (file,) = folder.glob(pattern)
    file.unlink() if keep is None else os.truncate(file, keep)
    assert file.name in refusal(folder)


def test_a_missing_folder_and_a_later_format_are_explained(folder):
    assert "no such folder" in refusal(folder / "other")
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps({**manifest, "facespan_pack": 2}))
    assert "has format 2" in refusal(folder)


@pytest.mark.parametrize("steps", range(len(ARRAYS) + 1))
def test_fc21_an_interrupted_write_leaves_the_old_pack(folder, steps):
    with pytest.raises(PackError, match="No space left"), disk_full_after(steps):
        write_pack(folder, {}, {name: array + 1 for name, array in ARRAYS.items()})
    assert Pack.load(folder).settings == SETTINGS
    assert Pack.load(folder).array("features.scale") == 2.5


@pytest.mark.parametrize("name", ["holiday.jpg", "weights.npy", "manifest.json"])
def test_a_folder_that_is_no_pack_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(PackError, match="not a pack"):
        write_pack(tmp_path, SETTINGS, ARRAYS)
    assert [(f.name, f.read_text()) for f in tmp_path.iterdir()] == [(name, "{}")]


@pytest.mark.parametrize(
    ("settings", "arrays"),
    [({}, {"../up": np.ones(1)}), ({}, {"a": np.array([{}])}), ({"a": float("nan")}, {})],
)
def test_what_a_pack_cannot_hold_is_refused_before_writing(tmp_path, settings, arrays):
    with pytest.raises(PackError):
        write_pack(tmp_path / "pack", settings, arrays)
    assert not list(tmp_path.iterdir())
