import numpy as np
import pytest

from benchmarks import matchers
from edge.deciding.calibrate import Subject, best_tries, calibrate, trial_of
from edge.deciding.calibration import Tail
from edge.deciding.method import Method
from edge.deciding.prior import method_from
from edge.errors import DatasetError, PackError
from edge.model import Model
from edge.packs.pack import Pack, write_pack


def units(vectors):
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)


def crowd(rng, count, shared=0.0):
    """People in 64 dimensions, all leaning along the first axis by `shared`."""
    faces = rng.normal(size=(count, 1, 64)) + shared * 8 * np.eye(64)[0]
    return [Subject(v[:3], v[3:]) for v in units(faces + 0.4 * rng.normal(size=(count, 6, 64)))]


def test_a_fitted_tail_reaches_beyond_its_data():
    cosines = np.tanh(np.random.default_rng(0).normal(0.3, 0.1, 200_000))
    assert Tail.fit(cosines**2).level(1e-7) == pytest.approx(0.3 + 0.1 * 5.2, abs=0.02)


def test_too_few_people_give_no_threshold():
    with pytest.raises(DatasetError, match="needs 300 pairs"):
        Tail.fit(np.linspace(0, 1, 45))


def test_the_rate_holds_on_other_people():
    rng, method = np.random.default_rng(1), Method(np.eye(64, dtype=np.float32)[None], 2, 2, 0.15)
    threshold = np.tanh(calibrate(method, [[crowd(rng, 250, 0.3)]]).level(1, 1e-3)) ** 2
    trials = [trial_of(method, subject) for subject in crowd(rng, 600, 0.3)]
    passed = best_tries(method, method.constraints, trials[:300], trials[300:]) >= threshold
    assert 0.5e-3 < passed.mean() < 2e-3


def test_relearning_damps_what_the_enrolled_share():
    rng = np.random.default_rng(2)
    method = method_from([subject.enrolled[:1] for subject in crowd(rng, 800)], rng)
    references = [method.reference(subject.enrolled) for subject in crowd(rng, 200, 0.6)]

    def gains(constraints):
        return np.linalg.norm(constraints, axis=1).mean(axis=0)

    before, after = gains(method.constraints), gains(method.relearnt(references))
    assert after[0] < 0.6 * before[0]
    assert after[1:] == pytest.approx(before[1:], abs=0.08)
    assert gains(method.relearnt(references[:2])) == pytest.approx(before, abs=0.06)


@pytest.mark.parametrize("count", [2, 3, 7, 20])
def test_relearning_damps_everyone_alike(count):
    axes = np.eye(64, dtype=np.float32)
    method = Method(np.stack([axes * 0.5**0.5] * 4), 1, 1, prior_people=200)
    gains = np.linalg.norm(method.relearnt(axes[:count, None]), axis=1).mean(axis=0)
    assert gains[:count] == pytest.approx(gains[0], abs=0.002) and gains[0] < 0.95 * gains[-1]


def test_fc09_the_closest_known_look_alikes_do_not_open_each_others_door(shared):
    model, rng = Model(Pack.load()), np.random.default_rng(0)
    people = {sitter.name: sitter for sitter in matchers.read(model, shared / "data", ["essex"])}
    pair, others = [people.pop("e94-570546"), people.pop("e94-611678")], list(people.values())
    for size in [1, 2, 5, 10, 20, 50, 100, 150] * 3:
        for owner, double in pair, pair[::-1]:
            gallery = [owner, *(others[at] for at in rng.permutation(len(others))[: size - 1])]
            snapshot = matchers.snapshot_of(model, gallery)
            assert matchers.verdict(model, snapshot, owner.visits[0]) == (owner.name, True)
            for visit in double.enrolled, *double.visits:
                assert not matchers.verdict(model, snapshot, visit)[1]


def test_the_shipped_thresholds_rise_with_the_gallery():
    calibration = Model(Pack.load()).calibration
    levels = [calibration.level(size, 1e-3 / size) for size in (1, 2, 5, 20, 200, 1000, 10_000)]
    assert levels == sorted(levels)


@pytest.mark.parametrize(
    "change",
    [
        {"features": {"kind": "other"}},
        {"matching": {"input_dimensions": 2}},
        {"calibration": {"sizes": [1], "visits": [[[0, -1]]], "views": [0, 1]}},
        {"calibration": {"sizes": [], "visits": [], "views": [0, 1]}},
    ],
)
def test_a_pack_with_unusable_settings_is_refused(tmp_path, change):
    pack = Pack.load()
    write_pack(tmp_path, pack.settings | change, {name: pack.array(name) for name in pack.names})
    with pytest.raises(PackError, match="unusable settings"):
        Model(Pack.load(tmp_path))
