"""The rules of the source's layout that the linters cannot check."""

import ast
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name

import pytest

from tests.support.folders import ROOT


@pytest.fixture(scope="module")
def modules():
    """Maps each source module's name to the name of its package and its syntax tree."""
    modules = {}
    for folder in ("app", "core", "resources", "viewers", "widgets"):
        for path in (ROOT / folder).rglob("*.py"):
            package = ".".join(["cuelens", *path.parent.relative_to(ROOT).parts])
            name = package if path.stem == "__init__" else f"{package}.{path.stem}"
            modules[name] = package, ast.parse(path.read_bytes())
    return modules


def test_no_files_import_each_other_in_a_circle(modules):
    imports = defaultdict(set)
    for name, (package, tree) in modules.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), package)
                submodules = (f"{source}.{alias.name}" for alias in node.names)
                imports[name].update(submodule if submodule in modules else source for submodule in submodules)
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail(" is imported by ".join(error.args[1]))


def test_a_class_name_has_one_meaning(modules):
    places = defaultdict(list)
    for name, (_, tree) in modules.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef):
                places[node.name.lstrip("_")].append(name)
    assert {name: where for name, where in places.items() if len(where) > 1} == {}


def test_every_module_says_what_it_does(modules):
    assert [name for name, (_, tree) in modules.items() if not ast.get_docstring(tree)] == []
