"""Evidence is measured for a query's answers, and adds up to shares of those for which each thing was masked."""

import json
from dataclasses import replace

import pytest

from cuelens.core.analysis.data import AnalysisRequest
from cuelens.core.analysis.registry import run_analysis
from cuelens.core.batches import EvidenceBatch, batch_from_dict
from cuelens.core.evidence.records import EvidenceKind, PassRole
from cuelens.core.evidence.reliance import Reliance, reliance_of
from cuelens.core.evidence.stored import current_evidence
from cuelens.core.inference.model import Model
from cuelens.core.study import Study
from tests.support.asking import QUIET, answer_of
from tests.support.cues import FLAGS, LookingBackend, write_cue

# The square is in frames 10 to 19 of clip.mp4, and never in plain.mp4.
QUESTIONS = """id,video,question,A,B,answer,start,end
inside,clip.mp4,Is there anything red?,Nothing,A square,B,1,2
outside,clip.mp4,Anything red late?,Nothing,A square,A,3,4
whole,clip.mp4,Anything red at all?,Nothing,A square,B,,
plain,plain.mp4,Is there anything red here?,Nothing,A square,A,1,2
"""


@pytest.fixture
def cli(planted, path):
    write_cue(path.with_name("plain.mp4"), frames=[])
    cli = planted(QUESTIONS, frames=range(10, 20))
    cli.ask("--frames", 4)
    return cli


def shares(line, *names):
    return [(line[f"{name}_count"], line[f"{name}_total"]) for name in names]


def test_shares_are_of_the_answers_for_which_each_thing_was_masked(cli, path):
    assert cli("analyse", "evidence") == [] and "--where QUERY" in cli.said
    LookingBackend.messages.clear()
    assert cli("evidence", "--where", "", *FLAGS, "--dry-run") == [] and not LookingBackend.messages
    forecast = cli.said
    rows = cli("evidence", "--where", "", *FLAGS)
    assert f"4 answers: {len(LookingBackend.messages)} passes to make, in about" in forecast
    assert "No evidence by parts for 4 answers." in cli.said
    assert rows[0]["rests_on"] == ["the frames in the interval", "frame 15"]
    right, wrong = cli("analyse", "evidence")
    assert (right["verdict"], right["total"], right["stand_in"], wrong["total"]) == ("right", 3, False, 1)
    assert shares(right, "interval", "hands", "nothing_visual") == [(1, 2), (0, 0), (1, 3)]
    assert right["hands"] is None and right["interval_ci"][0] < 0.5 < right["interval_ci"][1]
    assert shares(wrong, "interval", "nothing_visual") == [(0, 1), (0, 1)]
    with Study(path) as study:
        (table,) = run_analysis(study, "evidence", AnalysisRequest())
    cell = table.lines[0].cells[table.headings.index("The interval")]
    assert (cell.questions.tolist(), cell.misses.tolist()) == ([0, 3], [0])


def test_a_stand_in_has_lines_of_its_own_and_counts_only_where_it_gives_the_same_answer(cli):
    cli("evidence", "--where", "id:inside", *FLAGS)
    cli("evidence", "--where", "", "--backend", "looking", "--model", "stubborn", "--by", "frames")
    assert "The model is a stand-in for looker" in cli.said
    own, other, _ = cli("analyse", "evidence")
    assert (own["model"], own["measured"], *shares(own, "interval")) == ("looker", 1, (1, 1))
    assert (other["stand_in"], other["measured"], other["not_repeated"]) == (True, 3, 2)
    assert shares(other, "interval", "nothing_visual") == [(0, 1), (1, 1)]


def test_a_stored_batch_goes_on_where_it_stopped(cli, path, runner):
    with Study(path) as study:
        models = {study.catalog.runs[0].uid: Model("looker", backend="looking")}
        batch = EvidenceBatch("", [1, 4], models, (EvidenceKind.FRAMES,))
        LookingBackend.messages.clear()
        steps = batch.run(study, runner, QUIET)
        while len(LookingBackend.messages) < 12:
            next(steps)
        steps.close()
        list(batch_from_dict(json.loads(json.dumps(batch.as_dict()))).run(study, runner, QUIET))
    assert len(LookingBackend.messages) == 2 * 9
    assert cli("analyse", "evidence")[0]["measured"] == 2


def test_a_part_that_was_not_masked_is_neither_relied_on_nor_not(cli, path):
    cli("evidence", "inside", *FLAGS)
    with Study(path) as study:
        (frames,) = current_evidence(study, answer_of(study, "inside", study.catalog.runs[0].name))

    def with_parts(*names):
        """The second frame is the one that matters."""
        others = [made for made in frames.passes if made.role not in (PassRole.OMISSION, PassRole.INTERVAL)]
        named = zip(frames.with_role(PassRole.OMISSION), names, strict=False)
        parts = [replace(made, omission=replace(made.omission, body_part=name)) for made, name in named]
        return reliance_of([replace(frames, kind=EvidenceKind.PARTS, passes=(*others, *parts))])

    assert with_parts("head", "left hand", "right hand") == Reliance(None, False, True, False)
    assert with_parts("trunk", "face") == Reliance(None, True, None, False)


@pytest.mark.parametrize("arguments", [(), ("inside", "--where", ""), ("--where", "", "--for", "A"), ("--where", "")])
def test_an_unclear_request_measures_nothing(planted, arguments):
    planted()("evidence", *arguments, code=2)
    assert not LookingBackend.messages
