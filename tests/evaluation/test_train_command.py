import numpy as np
import pytest
from numpy.testing import assert_array_equal

from edge.deciding.calibration import Calibration, stretched
from edge.evaluation.protocol import Person
from edge.evaluation.settings import Settings
from edge.evaluation.site_pack import LEAST_STRANGERS, learn_site
from edge.packs.pack import DEFAULT_FOLDER, Pack
from tests.evaluation.tools import run, write_crops

SITE_PEOPLE, VISITORS = 24, 30


@pytest.fixture(scope="module")
def crops(tmp_path_factory):
    return write_crops(tmp_path_factory.mktemp("crops"), people=LEAST_STRANGERS + 6)


@pytest.fixture(scope="module")
def essex(shared):
    return sorted((shared / "data/essex").iterdir())


@pytest.mark.parametrize(
    ("words", "shape"),
    [
        ("--method msm --features pixels", (1, 225, 225)),
        ("--method cmsm --t 2 --weighted", (1, 210, 210)),
        ("--bag-size 5 --constraints 3 --alphas 1,2,3", (3, 170, 210)),
        ("--method boosting --constraints 2 --boost-from zero", (2, 170, 210)),
        ("--preset fukui", (1, 170, 225)),
    ],
)
def test_every_set_method_makes_a_pack_that_loads(crops, tmp_path, words, shape):
    done = run("train", crops, "-o", tmp_path / "pack", "--json", *words.split())
    assert done.records[0]["wrong_name"] == 0 < done.records[0]["named"]
    pack = Pack.load(tmp_path / "pack")
    assert pack.array("matching.constraints").shape == shape
    assert pack.fingerprint("scanner.") == Pack.load().fingerprint("scanner.")
    assert run("identify", crops / "p0/take1", "--pack", pack.folder).status == 0


def test_the_seed_decides_the_pack(crops, tmp_path):
    prints = []
    for seed in 1, 1, 2:
        run("train", crops, "-o", tmp_path / "pack", "--seed", seed, "--constraints", 2)
        prints.append(Pack.load(tmp_path / "pack").fingerprint())
    assert prints[0] == prints[1] != prints[2]


def test_evaluate_scores_a_trained_packs_constraints(crops, tmp_path):
    run("train", crops, "-o", tmp_path / "pack", "--features", "pixels", "--method", "msm")
    words = ["--features", "pixels", "--methods", "msm,pack", "--json"]
    msm, pack = run("evaluate", crops, "--pack", tmp_path / "pack", *words).records
    assert pack["separability"] == pytest.approx(msm["separability"], abs=1e-4)
    assert "no constraints for pixels" in run("evaluate", crops, *words).err


def test_thresholds_come_from_other_people_and_clear_a_pair_of_twins():
    count, rng = LEAST_STRANGERS + 4, np.random.default_rng(0)
    faces = rng.normal(size=(count // 2, 1, 1, 200)).repeat(2, axis=0)
    vectors = faces + rng.normal(size=(count, 1, 1, 200)) + rng.normal(size=(count, 2, 5, 200))
    vectors = np.float32(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
    settings = Settings(methods=("cmsm",), constraint_dimensions=1)
    site = learn_site([Person("", list(takes)) for takes in vectors], settings)
    removed = [abs(site.method.constraints[0] @ takes[0, 0]).max() < 1e-4 for takes in vectors]
    assert sum(removed) == site.training_people == 4
    assert_array_equal(site.trials.scores.max(axis=1) > 0.3, [True] * LEAST_STRANGERS)
    calibration = Calibration.from_settings(site.calibration.settings())
    assert calibration.level(1, 1e-3) > stretched(site.trials.impostor.max())


@pytest.mark.parametrize("settings", ["--preset=site", "--preset=nishiyama --bag-size=4"])
def test_a_sites_pack_names_its_people_and_no_stranger(essex, tmp_path, settings):
    (tmp_path / "site").mkdir()
    for person in essex[:SITE_PEOPLE]:
        (tmp_path / "site" / person.name).symlink_to(person)
    pack = "--pack", tmp_path / "pack"
    assert run("train", tmp_path / "site", "-o", pack[1], *settings.split()).status == 0
    visitors = essex[SITE_PEOPLE : SITE_PEOPLE + VISITORS]
    for person in visitors[:5]:
        assert run("enroll", person.name, person / "first", *pack).status == 0
    done = run("identify", *(person / "second" for person in visitors), "--json", *pack)
    named = [(line["source"], line["name"]) for line in done.records if line["name"]]
    assert len(named) >= 4
    assert all(source.endswith(f"{name}/second") for source, name in named)
    watched = run("run", "--source", named[0][0], "--fps", 100, "--json", *pack)
    assert watched.records[-1]["name"] == named[0][1]


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("--preset nishiyama", 1, "at least 26 people are needed (8 for the constraints and 18"),
        ("--t 1,3", 2, "one t"),
        ("--preset site --crops", 2, "whole frames"),
        ("--preset site", 1, "no face was found"),
        ("--method nn", 2, "invalid choice"),
    ],
)
def test_a_refusal_gives_its_cause_and_writes_nothing(crops, tmp_path, words, status, cause):
    done = run("train", crops, "-o", tmp_path / "pack", *words.split())
    assert (done.status, done.out, done.err.count("\n")) == (status, "", 1)
    assert cause in done.err and not (tmp_path / "pack").exists()


def test_other_files_and_the_default_pack_are_never_overwritten(crops, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for folder in tmp_path, DEFAULT_FOLDER:
        done = run("train", crops, "-o", folder, "--method", "msm")
        assert done.status == 1 and "choose a new or empty folder" in done.err
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]
