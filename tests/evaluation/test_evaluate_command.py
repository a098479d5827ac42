import sys
from html.parser import HTMLParser

import cv2
import numpy as np
import pytest

from edge.evaluation.settings import FRAME_METHODS, LEARNT_METHODS
from tests.evaluation.tools import run, write_crops


@pytest.fixture
def crops(tmp_path):
    return write_crops(tmp_path / "crops", people=8)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def test_every_method_runs_by_name_with_no_pack(crops, tmp_path):
    methods = [*FRAME_METHODS, "msm", *LEARNT_METHODS]
    done = run(
        *("evaluate", crops, "--json", "--methods", ",".join(methods), "--t", "1,2"),
        *("--pack", tmp_path / "absent", "--threshold", 1),
    )
    assert [(line["method"], line["t"]) for line in done.records] == [
        (method, t) for method in methods for t in ([None] if method in FRAME_METHODS else [1, 2])
    ]
    for line in done.records:
        assert (line["people"], line["genuine_trials"], line["impostor_trials"]) == (4, 8, 24)
        assert line["cmr"] == 1 and line["cmr_interval"][0] < 0.8
        assert line["at_threshold"]["rejected"] == 8


def test_the_seed_repeats_a_run_and_changes_the_bags(crops):
    lines = [
        run("evaluate", crops, "--methods", "bagging", "--json", "--seed", s).out for s in "112"
    ]
    assert lines[0] == lines[1] != lines[2]


def test_the_report_has_its_pictures_and_keeps_names_as_text(tmp_path):
    name = "<script>$x^ & \udcff"
    dataset, file = write_crops(tmp_path / "plain", people=6), tmp_path / "report.html"
    done = run("evaluate", dataset.rename(tmp_path / name), "--constraints", 2, "--report", file)
    page = Page(file.read_text())
    assert done.status == 0 and done.out.count("\n") == 8
    assert page.tags.count("img") == 4 and "script" not in page.tags
    assert name[:-1] in page.text and "bagging S[1]" in page.text


def test_a_report_without_matplotlib_says_what_to_install(crops, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    done = run("evaluate", crops, "--report", crops / "report.html")
    assert done.status == 2 and "pip install matplotlib" in done.err


def test_takes_may_be_videos_or_loose_photos_and_blank_people_are_left_out(crops):
    (crops / "clips").mkdir()
    (crops / "blank").mkdir()
    for take in "12":
        codec = cv2.VideoWriter.fourcc(*"MJPG")
        video = cv2.VideoWriter(str(crops / f"clips/{take}.avi"), codec, 10, (40, 40))
        for photo in sorted(crops.glob(f"p0/take{take}/*")):
            video.write(cv2.imread(str(photo))[::-1])
        video.release()
        cv2.imwrite(str(crops / f"blank/{take}.png"), np.zeros((40, 40), np.uint8))
    done = run("evaluate", crops, "--methods", "msm", "--json")
    assert [(line["people"], line["cmr"]) for line in done.records] == [(9, 1)]
    assert "blank has 0" in done.err


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("--preset nishiyama", 1, "at least 10 people are needed"),
        ("--sets 20", 1, "each person needs 20 frames"),
        ("--order light", 1, "names such as A+035E-20"),
        ("--tune-boosting", 1, "tuning needs 6 training people"),
        ("--methods pca", 2, "--methods must be one of nn,"),
        ("--t 8", 2, "--dimensions of at least 8"),
        ("--t 1,x", 2, "--t"),
        ("--dimensions 0", 2, "from 1 to 64"),
        ("--boost-sigmas nan", 2, "--boost-sigmas must be"),
        ("--alphas 1,2", 2, "needs 10 weights"),
        ("--constraint-dimensions 211", 2, "1 to 210 dimensions"),
        ("--report /no/such/folder/report.html", 2, "a folder that exists"),
    ],
)
def test_bad_settings_get_a_line_with_the_cause(crops, words, status, cause):
    done = run("evaluate", crops, *words.split())
    assert (done.status, done.out) == (status, "")
    assert cause in done.err.splitlines()[-1]


def test_bad_datasets_get_one_line_with_the_cause(crops, tmp_path):
    (crops / "p3/take1/2.png").write_bytes(b"not a picture")
    for datasets, cause in [
        ([tmp_path / "absent"], "No such file"),
        ([crops / "p0/take1"], "<person>/<take>/<frames>"),
        ([crops, crops], "given twice"),
        ([crops], "p3/take1/2.png: not a photo"),
    ]:
        done = run("evaluate", *datasets)
        assert (done.status, done.out, done.err.count("\n")) == (1, "", 1)
        assert cause in done.err
