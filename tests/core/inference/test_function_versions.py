"""Which changes in a notebook give a function another version, and which do not."""

import os
import subprocess
import sys
from types import ModuleType

import pytest

from cuelens.core.inference.backends.functions.versions import FunctionState

CELL = """
import functools, json, logging, re, types
from pathlib import Path
import numpy as np
import pandas as pd

class Net:
    bias = 1
    def __init__(self): self.weights, self.me = np.ones(3), self
    def score(self): return self.weights.sum() + self.bias

@functools.cache
def helper(): return 1

net, config, folder, pattern = Net(), types.SimpleNamespace(heat=0.5), Path("a"), re.compile("a")
table, log, unused, count, seen = pd.DataFrame({"x": ["a"]}), logging.getLogger("x"), 0, 0, []

def model(frames, prompt, top=2):
    global count
    count += 1
    seen.append(Net())
    log.debug(prompt in {"a", "b"})
    return json.dumps([net.score(), helper(), config.heat, str(folder), pattern.pattern, len(table)])
"""


def version_after(*cells):
    notebook = {"__name__": "__main__"}
    for cell in cells:
        exec(cell, notebook)
    return FunctionState(notebook["model"]).version


@pytest.mark.parametrize(
    "edit",
    [
        CELL.replace("top=2", "top=3"),
        CELL.replace("count += 1", "count -= 1"),
        CELL.replace("return 1", "return 2"),
        CELL.replace("sum()", "max()"),
        "net.weights[1] = 5",
        "Net.bias = 2",
        "config.heat = 0.7",
        "folder = Path('b')",
        "pattern = re.compile('b')",
        "table.loc[0, 'x'] = 'b'",
    ],
    ids=range(10),
)
def test_a_change_to_anything_that_the_function_reaches_is_an_edit(edit):
    assert version_after(CELL, edit) != version_after(CELL)


def test_comments_other_variables_and_the_functions_own_bookkeeping_are_no_edit():
    assert version_after(
        CELL.replace("    global", "    # a remark\n    global"), "unused = heat = 1"
    ) == version_after(CELL)
    notebook = {"__name__": "__main__"}
    exec(CELL, notebook)
    for _ in range(2):
        state = FunctionState(notebook["model"])
        notebook["model"]([], "a")
        state.note_own_changes()
    assert FunctionState(notebook["model"]).version == version_after(CELL)


def test_an_edit_to_the_users_own_module_is_an_edit(monkeypatch):
    monkeypatch.setitem(sys.modules, "helpers", helpers := ModuleType("helpers"))
    versions = set()
    for reply in "AB":
        exec(f"def reply(): return '{reply}'", vars(helpers))
        versions.add(version_after("import helpers\ndef model(frames, prompt): return helpers.reply()"))
        versions.add(version_after("def model(frames, prompt):\n from helpers import reply\n return reply()"))
    assert len(versions) == 4


def test_the_version_is_the_same_after_a_restart():
    script = f"{CELL}\nfrom {FunctionState.__module__} import FunctionState\nprint(FunctionState(model).version)"
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    printed = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True
    )
    assert printed.stdout.strip() == version_after(CELL)
