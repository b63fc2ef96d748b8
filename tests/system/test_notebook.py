"""Notebooks in a real kernel, outside the checkout, with the window in a process of its own."""

import os
import re
import shutil
import time
from contextlib import contextmanager

import nbformat
import psutil

import cuelens
from cuelens.app.mailbox import Mailbox
from tests.support.folders import ROOT
from tests.support.kernels import kernel_in
from tests.support.screens import body_height

FIRST_STUDY = ROOT.parent / "shared" / "data" / "first-study"
HAS_QT = "any(name.startswith('PySide') for name in __import__('sys').modules)"


@contextmanager
def windows_closed(path):
    with cuelens.open(path) as study:
        try:
            yield study
        finally:
            study.close_window()


def until(holds):
    deadline = time.monotonic() + 60
    while not (value := holds()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def test_the_readmes_lines_open_the_window_on_a_models_failures_and_read_a_tag_back(x_server, sample_folder, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), flags=re.DOTALL)
    *before_tagging, after_tagging = next(block for block in blocks if "study.show(" in block).splitlines()
    assert len(before_tagging) < 14
    shutil.copytree(FIRST_STUDY if FIRST_STUDY.is_dir() else sample_folder, tmp_path / "my-folder")
    screen = x_server()
    with windows_closed(tmp_path / "my-folder") as study:
        with kernel_in(tmp_path, screen.environment) as kernel:
            kernel.run("\n".join(before_tagging))
            question, run, listed = kernel.value("(shown := study.selection()).question, shown.run, shown.listed")
            failures = [
                row["question"]
                for row in study.rows()
                if row["run"] == "mine" and row["verdict"] in ("wrong", "unparsed")
            ]
            assert (question, run, listed) == (failures[0], "mine", failures)
            screen.until(lambda picture: body_height(picture) > 50)
            screen.do("search", "--sync", "--onlyvisible", "--name", "– CueLens", "windowfocus", "--sync")
            screen.do("key", "1")
            assert until(lambda: kernel.value(after_tagging)) == [(question, ["Visual Grounding"])]
            assert not kernel.value(HAS_QT)

            window = psutil.Process(Mailbox(study).owner.pid)
            assert window.net_connections("inet") == []
            screen.do("key", "Return", "type", "half a no")
            kernel.manager.interrupt_kernel()
        # The kernel has ended, with its children and its process group, as it does when it is restarted.
        assert study.selection().question == question and Mailbox(study).owner.pid == window.pid
        screen.do("key", "t", "e", "Return", "ctrl+q")
        until(lambda: Mailbox(study).owner is None)
        assert [row["note"] for row in study.rows() if row["note"]] == ["half a note"]

        study.show("is:noted")
        assert study.selection().listed == [question] and Mailbox(study).owner.pid != window.pid


def test_the_example_notebook_runs(tmp_path):
    notebook = nbformat.read(ROOT / "examples" / "notebook.ipynb", as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    with kernel_in(tmp_path, os.environ | {"TMPDIR": str(tmp_path)}) as kernel:
        shown = [kernel.run(cells[0].source)]
        with windows_closed(kernel.value("str(study.path)")):
            shown += [kernel.run(cell.source) for cell in cells[1:]]
        assert not kernel.value(HAS_QT)
    pages = "".join(output.get("text/html", "") for output in shown)
    assert all(part in pages for part in ("18 questions", "data:image/svg+xml", "<iframe", "&lt;video"))
    assert "['guessed']" in shown[-1]["text/plain"] and len(pages) < 2e6
