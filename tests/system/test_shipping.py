"""The wheel outside the checkout, `doctor`, and a command's unexpected error."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile

from PIL import Image

from cuelens.app.cli import main
from cuelens.core.faults import log_file
from tests.support.folders import ROOT
from tests.support.studies import MODEL, run_cli

PACKAGES = ("app", "core", "resources", "viewers", "widgets")


def test_the_wheel_has_every_file_and_runs_the_demo_and_ask_outside_the_checkout(tmp_path):
    def run(*command):
        done = subprocess.run(list(map(str, command)), cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    source, venv = tmp_path / "source", tmp_path / "venv"
    for name in PACKAGES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    shipped = {f"cuelens/{path.relative_to(source).as_posix()}" for path in source.rglob("*") if path.is_file()}
    shutil.copytree(ROOT / "packaging", source / "packaging", ignore=shutil.ignore_patterns("__pycache__"))
    shipped |= {"cuelens/__init__.py", "cuelens/py.typed"}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, source)
    shutil.rmtree(source)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == shipped

    run(sys.executable, "-m", "venv", "--without-pip", venv)
    run(sys.executable, "-m", "pip", "--python", venv, "install", "--no-deps", "--no-compile", wheel)
    # The libraries of the tests' own environment, without its link to the checkout.
    next(venv.glob("lib/*/site-packages")).joinpath("libraries.pth").write_text(sysconfig.get_path("purelib"))
    assert str(venv) in run(venv / "bin/python", "-c", "import cuelens; print(cuelens.open.__code__.co_filename)")
    cuelens = venv / "bin/cuelens"
    run(cuelens, "demo", "--to", "demo.cuelens")
    run(cuelens, "snapshot", "demo.cuelens", "--out", "window.png")
    with Image.open(tmp_path / "window.png") as picture:
        assert len(picture.getcolors(1 << 24)) > 2000  # a video and a body, not empty panes
    measured = ["--question", "lift-object", "--evidence", "--dry-run", "--out", "a.html"]
    assert "the evidence of 1 answer" in run(cuelens, "export", "demo.cuelens", *measured)
    first = json.loads(run(cuelens, "rows", "demo.cuelens", "--json").splitlines()[0])["question"]
    model = ["--model", MODEL, "--frames", 1]
    assert json.loads(run(cuelens, "ask", "demo.cuelens", *model, "--where", f"id:{first}", "--json"))["response"]


def test_doctor_says_what_works_and_how_to_mend_the_rest(write):
    blocked = {"XDG_DATA_HOME": str(write("file", "") / "data"), "QT_QPA_PLATFORM": "no-such-platform"}
    done = run_cli("doctor", "--json", env=os.environ | blocked)
    found = {entry["check"]: entry for entry in map(json.loads, done.stdout.splitlines())}
    assert done.returncode == 0
    assert {name for name, entry in found.items() if not entry["ok"]} - {"fonts"} == {
        "display", "opengl", "sound", "folders",
    }  # fmt: skip
    assert all(bool(entry["mend"]) != entry["ok"] for entry in found.values())
    assert "no-such-platform" in found["display"]["found"] and "h264" in found["codecs"]["found"]
    assert "run on " in found["models"]["found"]


def test_a_commands_own_fault_is_one_line_and_a_log(sample, monkeypatch, capsys):
    monkeypatch.setattr("cuelens.core.study.Study.score", lambda *_: 1 / 0)
    assert main(["score", str(sample)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "ZeroDivisionError" in line and str(log_file()) in line
    assert "Traceback" in log_file().read_text()
