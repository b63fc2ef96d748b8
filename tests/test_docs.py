"""The manual's links and its worked example, which would otherwise break in silence."""

import re

import pytest

from cuelens.core.analysis import ANALYSES, analyse
from tests.support.folders import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def without_code(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    """Returns the anchors that GitHub makes of a page's headings."""
    headings = re.findall(r"^#+ (.*)", without_code(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", without_code(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page_of_the_manual():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_the_worked_example_adds_an_analysis(study):
    (source,) = re.findall(r"```python\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text(), flags=re.DOTALL)
    module = {}
    exec(source, module)
    ANALYSES.register("options", module["ANALYSIS"])
    try:
        entries = analyse(study, "options", where="is:choice")["options"]
    finally:
        ANALYSES.unregister("options")
    scores = study.score("is:choice")
    models = {score["run"] for score in scores if score["kind"] == "model"}
    assert models
    for run in models:
        for field in ("correct", "total"):
            by_options = [entry.get(field, 0) for entry in entries if entry["run"] == run]
            assert sum(by_options) == sum(score[field] for score in scores if score["run"] == run)
