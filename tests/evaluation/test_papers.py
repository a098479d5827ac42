"""Quick versions of the experiments in docs/papers.md, through the same command."""

import pytest

from tests.evaluation.tools import run


def evaluate(*words):
    done = run("evaluate", *words, "--json")
    assert done.status == 0, done.err
    return {(line["method"], line["t"]): line for line in done.records}


@pytest.fixture(scope="module")
def yale(shared):
    return shared / "data/yaleb"


@pytest.fixture(scope="module")
def lighting(yale):
    return evaluate(yale, "--preset", "yale-lighting")


@pytest.mark.parametrize(
    ("method", "t", "cmr", "eer"),
    [  # From a separate prototype of the same protocol.
        ("nn", None, 97.2, 8.3),
        ("sm", None, 99.7, 6.9),
        ("msm", 1, 98.7, 8.3),
        ("cmsm", 1, 98.9, 3.3),
        ("cmsm", 3, 99.6, 3.0),
        ("bagging", 1, 99.5, 2.6),
    ],
)
def test_lighting_agrees_with_the_prototype_to_half_a_point(lighting, method, t, cmr, eer):
    line = lighting[method, t]
    assert (100 * line["cmr"], 100 * line["eer"]) == pytest.approx((cmr, eer), abs=0.5)
    assert line["genuine_trials"] == 19 * 7 * 6


def test_cmsm_halves_msms_error_under_changing_light(lighting):
    assert lighting["cmsm", 1]["eer"] <= lighting["msm", 1]["eer"] / 2


def test_boosting_beats_cmsm_only_with_t_counted_from_the_mean(yale, lighting):
    cmsm, boosting = lighting["cmsm", 1], lighting["boosting", 1]
    assert boosting["eer"] < cmsm["eer"] and boosting["cmr"] > cmsm["cmr"]
    words = "--preset yale-lighting --methods boosting --t 1 --boost-from zero --boost-sigmas 3.5"
    literal = evaluate(yale, *words.split())["boosting", 1]
    assert (literal["cmr"], literal["eer"]) == pytest.approx((cmsm["cmr"], cmsm["eer"]), abs=0.002)


def test_the_first_papers_order_holds_under_lights_that_training_never_saw(yale):
    lines = evaluate(yale, "--preset", "yale-new-lighting")
    for figure in "cmr", "separability":
        by_mean = max(lines[method, None][figure] for method in ("sm-mean", "eigenface"))
        assert (
            by_mean < lines["msm", 1][figure] < lines["cmsm", 1][figure] < lines["cmsm", 3][figure]
        )
    assert lines["cmsm", 1]["eer"] <= lines["msm", 1]["eer"] / 2
