import re
from pathlib import Path

import pytest

from tests.tools.people import ADA, take, visit

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_api_example_runs(tmp_path, capsys):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)[1]
    exec(example, {"home": tmp_path, "photos": take(ADA), "frames": visit(ADA)})
    assert capsys.readouterr().out.count("1 Ada match") == 6


def test_the_head_example_runs(tmp_path, capsys):
    page = (ROOT / "docs/api.md").read_text().partition("## Head")[2]
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    stream = zip(visit(ADA, 50), [number / 10 for number in range(50)], strict=True)
    exec(
        example.replace("head()", "head(in_background=False)"), {"home": tmp_path, "stream": stream}
    )
    assert capsys.readouterr().out.count("hello Ada") == 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    assert [
        page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()
    ] == []
