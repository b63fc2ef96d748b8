"""A broken or greedy plug-in is named by `doctor`, and costs only itself."""

import os
import time

import pytest

from cuelens.core.analysis import ANALYSES, analyse
from cuelens.core.diagnostics import check_plugins
from cuelens.core.errors import CueLensError
from cuelens.core.estimating.jobs import estimate_file
from cuelens.core.estimating.options import EstimateOptions
from cuelens.core.formats import detect
from cuelens.core.formats.registry import READERS
from cuelens.core.importing import import_files
from cuelens.core.inference.asking import ask_all
from cuelens.core.inference.model import Model
from cuelens.core.inference.setup import Setup
from cuelens.core.study import Study
from cuelens.core.tracks import TRACK_KINDS
from cuelens.core.tracks.clip_tracks import load_tracks
from cuelens.core.workers.process import WorkerPool
from tests.support.asking import QUIET
from tests.support.driving import lane_titles
from tests.support.plugins import installed, write_plugin
from tests.support.scenes import stored_clip

# Each broken plug-in is made from the example's parts, and registers a sound analysis first.
START = """
import sys
from dataclasses import replace
from cuelens_example import *

def fail(*_):
    sys.exit("broken")

def register():
    ANALYSES.register("sound", replace(OPTION_COUNT, name="sound"))
"""


@pytest.fixture
def with_plugin(example, tmp_path):
    """Installs a plug-in whose `register` ends with these lines, beside the example's module."""

    def with_plugin(*lines, target="register", others=()):
        source = START + "".join(f"    {line}\n" for line in lines)
        site = write_plugin(tmp_path / "site", "zed", source, target)
        (site / "cuelens_example.py").write_bytes((example / "cuelens_example.py").read_bytes())
        return installed(site, *others)

    return with_plugin


def complaints():
    return [result.found for result in check_plugins() if not result.ok]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("import not_there", "ModuleNotFoundError: No module named 'not_there'"),
        ("sys.exit(3)", "SystemExit: 3"),
        ("def (", "SyntaxError"),
        ("TRACK_KINDS.register('pose', AudacityLabels)", 'The kind of track "pose" is registered already'),
        ("ANALYSES.register('sound', OPTION_COUNT)", 'The analysis "sound" is registered already'),
        ("TRACK_KINDS.unregister('pose')", 'cannot remove the kind of track "pose"'),
        ("READERS.register('odd', AikenReader)", 'the reader "odd": it must be an instance'),
        ("READERS.register('other', AikenReader())", "it must be registered under its `name`"),
        ("TRACK_KINDS.register('odd', Track)", "it lacks end, load, shifted, write_cut"),
        (
            "TRACK_KINDS.register('v', type('V', (AudacityLabels,), {'kind': 'v', 'endings': ('.mp4',)}))",
            "those of videos",
        ),
        ("BACKENDS.register('odd', 3)", "it must be a subclass of Backend"),
        ("ANALYSES.register('odd', len)", "it must be an Analysis"),
        ("ESTIMATORS.register('e', type('E', (BrightnessEstimator,), {'name': 'e', 'kind': 'no'})())", '"no"'),
    ],
)
def test_one_that_does_not_load_adds_nothing_and_the_others_load(line, cause, with_plugin, example):
    with with_plugin(line, others=[example]):
        (complaint,) = complaints()
        assert complaint.startswith("zed 1.0 is not used: ") and cause in complaint
        assert "options" in ANALYSES and "pose" in TRACK_KINDS
        with pytest.raises(CueLensError, match="The plug-in zed did not load"):
            ANALYSES["sound"]


def test_an_entry_point_that_is_no_function_is_named(with_plugin):
    with with_plugin(target="OPTION_COUNT"):
        assert "must name a function" in complaints()[0]


@pytest.mark.parametrize("fault", ["recognises = fail", "read = fail", "read = lambda *_: [3]"])
def test_a_faulty_reader_costs_only_its_files(fault, with_plugin, files, path):
    (files / "q.csv").write_text("id,video,question,answer\n1,door.mp4,Why?,So\n")
    with with_plugin(f"AikenReader.{fault}", "READERS.register('Aiken', AikenReader())"):
        import_files(path, [files])
        with Study(path) as study:
            assert study.catalog.size == 1
        with pytest.raises(CueLensError, match=r'quiz\.aiken: The plug-in "zed" failed in AikenReader\.re'):
            import_files(path, [files / "quiz.aiken"])
        assert "zed 1.0 loads, but failed in AikenReader.re" in complaints()[0]


def test_doctor_finds_a_reader_that_fails_on_any_file_and_forgets_a_mended_one(with_plugin, tmp_path):
    lines = (
        "AikenReader.recognises = fail if len(__doc__ or '') < 1 else lambda *_: True",
        "READERS.register('Aiken', AikenReader())",
    )
    with with_plugin(*lines):
        assert "SystemExit: broken" in complaints()[0]
    module = tmp_path / "site" / "zed.py"
    module.write_text('"""Mended."""' + module.read_text())
    os.utime(module, (time.time() + 5, time.time() + 5))
    with installed(module.parent):
        assert complaints() == []


@pytest.mark.parametrize(
    "fault",
    ["load = classmethod(fail)", "lanes = fail", "lanes = lambda _: [Spans('x', [1])]", "end = property(fail)"],
)
def test_a_faulty_kind_of_track_costs_only_its_track(fault, with_plugin, files, path):
    (files / "door.vtt").write_text("WEBVTT\n\n00:00.100 --> 00:00.500\nHello\n")
    with with_plugin(f"AudacityLabels.{fault}", "TRACK_KINDS.register('labels', AudacityLabels)"):
        import_files(path, [files])
        tracks = load_tracks(stored_clip(path), None)
        assert [turn.text for turn in tracks.turns] == ["Hello"]
        assert tracks.problems["labels"].startswith('door.labels: The plug-in "zed" failed in AudacityLabels.')
        assert "AudacityLabels" in complaints()[0]


@pytest.mark.parametrize("builder", ["fail", "own_lanes"])
def test_faulty_lanes_of_its_own_leave_the_timeline_working(builder, with_plugin, files, path, open_window):
    with with_plugin(
        "global own_lanes",
        "from cuelens.viewers.timeline.lane import TrackLane",
        "Own = type('Own', (TrackLane,), {'title': 'Own', 'draw': fail})",
        "own_lanes = lambda context: [Own(context, context.scene.tracks.files[0])]",
        f"AudacityLabels.lane_builder = 'zed:{builder}'",
        "TRACK_KINDS.register('labels', AudacityLabels)",
    ):
        import_files(path, [files])
        window = open_window(path)
        assert "Labels" in lane_titles(window) and "SystemExit: broken" in complaints()[0]
        window.close()


def test_a_fault_while_it_runs_is_an_error_that_names_it(with_plugin, files, study, runner):
    with with_plugin(
        "ANALYSES.register('options', replace(OPTION_COUNT, tables=fail))",
        "ConstantBackend.answer = lambda *_: 'B'",
        "BACKENDS.register('constant', ConstantBackend)",
        "BrightnessEstimation.found = fail",
        "ESTIMATORS.register('brightness', BrightnessEstimator())",
    ):
        with pytest.raises(CueLensError, match='"zed" failed in the analysis "options": SystemExit: broken'):
            analyse(study, "options")
        with pytest.raises(CueLensError, match=r'"zed" failed in ConstantBackend\.answer: it must return a Completion'):
            list(ask_all(study, runner, Setup(Model("B", backend="constant"), 0), [1], QUIET))
        with WorkerPool() as workers, pytest.raises(CueLensError, match='"zed" failed in what Bright'):
            estimate_file(files / "door.mp4", None, EstimateOptions("brightness"), workers, QUIET)
        assert "what BrightnessEstimator found" in complaints()[0]  # which happened in the worker process
        assert analyse(study, "sound")["options"]


def test_greedy_ones_take_no_file_that_a_built_in_reads(with_plugin, files, path):
    (files / "quiz.aiken").unlink()
    (files / "q.csv").write_text("A title\nid,video,question,answer\n1,door.mp4,Why?,So\n")
    (files / "door.csv").write_text("time,attention\n0,1\n0.5,2\n0.9,3\n")
    with with_plugin(
        "from cuelens.core.formats.protocol import TableReader",
        "class Greedy(TableReader):",
        "    name, priority, recognises_header = 'Greedy', 0, lambda *_: True",
        "    read = lambda _, file: [Contents(file.path, questions=[Question('mine', 'Mine?')])]",
        "READERS.register('Greedy', Greedy())",
        "AudacityLabels.endings = ('.csv',)",
        "TRACK_KINDS.register('labels', AudacityLabels)",
    ):
        import_files(path, [files])
        with Study(path) as study:
            assert study.catalog.size == 1 and study.catalog.find_question("1")
        assert [file.kind for file in stored_clip(path).tracks] == ["signals"]
        assert any("--map reader==Greedy" in note for note in detect.read(files / "q.csv")[0].notes)
        (files / "cut.json").write_text('[{"id": 1, "question": "Why?"}, {"id": 2, "quest')
        with pytest.raises(CueLensError, match=r"cut\.json"):
            detect.read(files / "cut.json")
        (chosen,) = detect.read(files / "q.csv", {"reader": "=Greedy"})
        assert (chosen.format, chosen.questions[0].id, chosen.mapping) == ("Greedy", "mine", {"reader": "=Greedy"})
    assert "Greedy" not in READERS
    with pytest.raises(CueLensError, match='no reader called "Greedy"'):
        detect.read(files / "q.csv", {"reader": "=Greedy"})
