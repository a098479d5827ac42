"""The manual's links, settings and Python examples."""

import json
import re
import tomllib

import pytest

from firmware_host.service.config import read_settings
from tests.docs.pages import PAGES, ROOT, blocks
from tests.tools.people import ADA, take, visit

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
API = ROOT / "docs/api.md"


def test_the_api_example_runs(tmp_path, capsys):
    exec(blocks(API, "python")[0], {"home": tmp_path, "photos": take(ADA), "frames": visit(ADA)})
    assert capsys.readouterr().out.count("1 Ada match") == 6


def test_the_head_example_runs(tmp_path, capsys):
    example = blocks(API, "python")[1].replace("head()", "head(in_background=False)")
    stream = zip(visit(ADA, 50), [number / 10 for number in range(50)], strict=True)
    exec(example, {"home": tmp_path, "stream": stream})
    assert capsys.readouterr().out.count("hello Ada") == 1


def test_there_is_no_other_python_example():
    assert sum(len(blocks(page, "python")) for page in PAGES) == 2


@pytest.mark.parametrize("block", [block for page in PAGES for block in blocks(page, "toml")])
def test_settings_are_valid(block, tmp_path):
    camera = "" if "cameras" in tomllib.loads(block) else '[cameras.front]\nsource = "picamera2:0"'
    (tmp_path / "facespan.toml").write_text(block + camera)
    assert read_settings(tmp_path / "facespan.toml").cameras


@every_page
def test_json_examples_are_json(page):
    for block in blocks(page, "json"):
        assert json.loads("[" + block.replace("}\n{", "},{") + "]")


@every_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme, *others = PAGES
    assert [page.name for page in others if f"docs/{page.name}" not in readme.read_text()] == []
