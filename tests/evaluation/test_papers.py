"""Quick versions of the experiments in docs/papers.md, through the same command."""

import json
import subprocess
import sys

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


def test_the_shipped_constraints_cut_msms_error_by_a_third(yale, lighting):
    shipped = evaluate(yale, "--preset", "yale-lighting", "--methods", "pack", "--t", 1)["pack", 1]
    assert shipped["eer"] <= 2 / 3 * lighting["msm", 1]["eer"]


def test_pose_series_against_series(shared):
    lines = evaluate(shared / "data/pointing04", "--preset", "pose", "--train-on", "enrolled")
    msm, cmsm = lines["msm", 1], lines["cmsm", 1]
    assert cmsm["people"] == 8 and cmsm["cmr"] >= 0.9
    assert cmsm["eer"] <= msm["eer"] and cmsm["separability"] > msm["separability"]


# A child's ru_maxrss starts at its parent's peak, so it would measure the tests before this one.
MEASURED = """
import sys, time
from facespan.cli.main import main
status = main()
peak_kib = int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
print([time.process_time(), peak_kib])
sys.exit(status)
"""


def test_300_people_take_under_a_minute_and_a_gigabyte(shared, tmp_path):
    datasets = shared / "data/essex", shared / "data/muct"
    words = "--home", tmp_path, "evaluate", *datasets, "--preset", "nishiyama-large", "--json"
    done = subprocess.run([sys.executable, "-c", MEASURED, *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    *records, (cpu_s, peak_kib) = map(json.loads, done.stdout.splitlines())
    lines = {line["method"]: line for line in records}
    assert lines["cmsm"]["people"] >= 300
    assert cpu_s < 60 and peak_kib < 1 << 20
    assert max(lines["bagging"]["eer"], lines["boosting"]["eer"]) < lines["cmsm"]["eer"]
    assert lines["cmsm"]["eer"] < lines["msm"]["eer"]
