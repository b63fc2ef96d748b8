"""The manual's links and the names that it promises, which would otherwise break in silence."""

import ast
import re
from importlib import import_module

import pytest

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


def test_the_names_that_plugins_may_rely_on_exist_and_are_all_that_the_example_uses():
    page = (ROOT / "docs" / "plugins.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(cuelens[\w.]*)` \| (.*) \|$", page, flags=re.MULTILINE)
    promised = {(module, name) for module, names in rows for name in re.findall(r"`(\w+)`", names)}
    assert [pair for pair in promised if not hasattr(import_module(pair[0]), pair[1])] == []
    example = ast.parse((ROOT / "examples" / "cuelens-example" / "cuelens_example.py").read_bytes())
    imports = [node for node in example.body if isinstance(node, ast.ImportFrom) and node.module.startswith("cuelens")]
    assert imports and {(node.module, alias.name) for node in imports for alias in node.names} <= promised
