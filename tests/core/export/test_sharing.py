"""Parts and tables of reviews hold what was chosen and is in force, and still merge back."""

import random
import shutil
from pathlib import Path

import pytest

from cuelens.core.analysis import sampling
from cuelens.core.answer import target_of
from cuelens.core.errors import FileError
from cuelens.core.export import contents
from cuelens.core.export.cleaned import write_questions
from cuelens.core.export.part import write_part
from cuelens.core.export.table import write_table
from cuelens.core.importing import import_files
from cuelens.core.inference.asking import ask, run_of
from cuelens.core.inference.setup import Setup
from cuelens.core.merge.merging import merge
from cuelens.core.query import language
from cuelens.core.records import EditAction, Outcome, Reply, Status, Verdict, VerdictSource
from cuelens.core.review import changes, reels, steps
from cuelens.core.review.disagreements import disagreements
from cuelens.core.review.marking import mark
from cuelens.core.study import Study, answer_writing, clips, run_changes, runs
from tests.core.merge.test_merging import copy_of, work_on
from tests.support.asking import QUIET
from tests.support.folders import STUDIES
from tests.support.markers import marker, markers_in
from tests.support.reviewing import answer_as, answer_of, do, revise, state_of, stored, undo

pytestmark = pytest.mark.slow

KINDS = [".cuelens", ".csv", ".jsonl"]


def export(study, folder, ending, where=""):
    folder.mkdir(exist_ok=True)
    write = write_part if ending == ".cuelens" else write_table
    write(study, language.select(study.catalog, where).tolist(), out := folder / f"sent{ending}")
    return out


def take(path, sent):
    """Returns what the merge or the import says that it brought."""
    if sent.suffix != ".cuelens":
        return import_files(path, [sent]).files[0].changes
    with Study(path) as study:
        return merge(study, [sent])[0].words


def opened(sent):
    """The export as a study that a colleague can work in."""
    if sent.suffix != ".cuelens":
        import_files(sent.with_suffix(".cuelens"), [sent])
    return Study(sent.with_suffix(".cuelens"))


def state(path):
    with Study(path) as study:
        return state_of(study)


def slide(study, name, caption=""):
    return reels.Slide(target_of(stored(study, name).question), caption)


def freeze(study, name, ids):
    do(study, sampling.freeze_as_set(study.catalog, name, sampling.parse_pasted_ids(study.catalog, ids), None))


@pytest.fixture
def marked(tmp_path, write, sample_folder):
    """A study in which all that should stay behind has a marker. The question "one" is the one to export."""
    home = tmp_path / marker("home")
    shutil.copytree(sample_folder / "clips", home / marker("media"))
    video, m = home / marker("media") / "squat.mp4", marker

    def load(name, text):
        import_files(path, [write(f"{home.name}/{m('results')}/{name}", text)])

    path = tmp_path / "studies" / "whole.cuelens"
    asked = f"id,video,question,answer,sound\none,{video},{{}},{{}},{home}/one.wav\n"
    others = f"two,{m('video')}.mp4,{m('question')}?,{m('reference')},\nthree,,Third?,x,\nfour,,Fourth?,x,\n"
    load("q.csv", asked.format(f"What is {m('firstwording')}?", m("firstreference")) + others)
    load("stale.csv", "id,response\none,Once\n")
    load("q.csv", asked.format("What is it?", "A squat") + others)
    load("model.csv", f"id,response,api\none,{m('firstreply')},\ntwo,{m('reply')},\n")
    load(
        "model.csv", f"id,response,api\none,A squat,http://{m('host')}:80/v1\ntwo,{m('reply')},\nnine,{m('waiting')},\n"
    )
    load("people.csv", f"id,rater,response,email\none,p1,Sport,{m('email')}\ntwo,{m('rater')},x,\n")
    load(f"{m('removed')}.csv", f"id,response\none,{m('removedreply')}\n")
    load(f"{m('otherrun')}.csv", "id,response\ntwo,x\n")
    with Study(path) as study:
        row, other, model = stored(study, "one").row, stored(study, "two").row, study.catalog.find_run("model")
        mark(study, [row], model, note=m("overwritten"), tags=["kept"])
        mark(study, [row], model, note="In force")
        mark(study, [row], model, note=m("undone"), tags=[m("undonetag")])
        undo(study)
        mark(study, [row], note=m("withdrawn"), span=(1, 2), author=m("author"))
        undo(study, m("author"))
        revise(study, "one", text=f"Is it {m('undonewording')}?", references=(m("undonereference"),))
        undo(study)
        answer_as(study, m("person"), "one", m("takenback"))
        undo(study, m("person"))
        mark(study, [row], removed := study.catalog.find_run(m("removed")), note=m("removednote"))
        run_changes.set_removed(study, removed, True)
        for name in (m("oldname"), "model"):
            run_changes.rename(study, model, name)
        mark(study, [other], note=m("othernote"), tags=[m("othertag")])
        freeze(study, m("otherset"), "two")
        freeze(study, "both", "one two")
        do(study, reels.reel("talk", [slide(study, "two", m("caption")), slide(study, "one", "Ours")]))
        do(study, changes.saved_query(m("queryname"), f"tag:{m('query')}"))
        answer_writing.keep_rubric(study, "rubric 123abc", m("rubric"))
        failed = f"http://{m('judgehost')}:8000/v1 answered 500."
        verdict = Verdict(VerdictSource.JUDGE, Outcome.JUDGE_FAILED, f"/{m('models')}/judge, rubric 0", reason=failed)
        answer_writing.add_verdict(study, answer_of(study, "one", "model"), stored(study, "one").revision, verdict)
        with study.transaction():
            clips.describe(study, stored(study, "one").clip, {"dialogue": [["Ann", m("dialogue"), False]]})
            server, tuned = f"http://{m('server')}:8000/v1", f"/{m('models')}/tuned"
            asked = runs.add(study.db, "asked", "model", "", {"server": server, "model": tuned})
            fields = {"server": server, "setup": {"model": {"name": tuned, "server": server}}}
            answer_writing.add_answer(
                study, asked, answer_writing.NewAnswer(row, stored(study, "one").revision, Reply("x", fields=fields))
            )
        run_changes.describe(study, asked, {"frames": 8})
    return path


@pytest.mark.parametrize("ending", KINDS)
def test_nothing_but_what_was_chosen_and_is_in_force_is_exported(marked, tmp_path, ending):
    assert len(markers_in(marked.parent)) > 35
    before = state(marked)
    with Study(marked) as study:
        sent, expected = export(study, tmp_path / "out", ending, "id:one"), study.rows("id:one")
    assert markers_in(tmp_path / "out") == set()
    assert take(marked, sent) == "nothing new" and state(marked) == before
    with opened(sent) as there:
        assert there.rows() == there.rows("set:both")
        # Raters' columns, and those that name servers or keys, have stayed behind.
        assert [row | {"columns": {}} for row in there.rows()] == [row | {"columns": {}} for row in expected]
        assert expected[0]["verdict"] == "stale" and expected[1]["note"] == "In force"
        assert [one.caption for one in reels.slides_of(there.catalog, "talk")] == ["Ours"]
        again = export(there, tmp_path / "again", ending)
    assert take(marked, again) == take(marked, sent.with_suffix(".cuelens")) == "nothing new"
    assert state(marked) == before


def test_the_whole_study_merges_into_its_part(marked, tmp_path):
    with Study(marked) as study:
        sent = export(study, tmp_path / "out", ".cuelens", "id:one")
    take(sent, marked)
    there, here = state(sent), state(marked)
    assert {name: there[name] for name in there if name != "runs"} == {
        name: here[name] for name in here if name != "runs"
    }
    assert take(sent, marked) == take(marked, sent) == "nothing new" and state(marked) == here


@pytest.mark.parametrize("ending", KINDS)
def test_a_raters_other_columns_stay_behind_where_their_file_brought_the_questions(study_of, tmp_path, ending):
    rated = (
        f"id,question,answer,rater,response,email\n1,Who?,Me,p1,Me,{marker('one')}\n1,Who?,Me,p2,You,{marker('two')}\n"
    )
    with Study(study_of({"rated.csv": rated})) as study:
        sent, before = export(study, tmp_path / "out", ending), state_of(study)
    assert markers_in(tmp_path / "out") == set()
    assert take(study.path, sent) == "nothing new" and state(study.path) == before


@pytest.mark.parametrize("ending", KINDS)
def test_a_served_run_goes_without_its_address_and_is_still_that_servers_run(study, runner, served, tmp_path, ending):
    run = ask(study, runner, Setup(served, 0), 1, QUIET)
    sent = export(study, tmp_path / "out", ending, "id:count")
    assert not any(b"127.0.0.1" in path.read_bytes() for path in sent.parent.rglob("*.*"))
    with opened(sent) as there:
        run_changes.describe(there, there.catalog.find_run(run.name), {"sampling": "start"})
    merge(study, [there.path])
    (back,) = [other for other in study.catalog.runs if other.uid == run.uid]
    assert (back.settings["server"], back.settings["sampling"]) == (served.server, "start")
    assert run_of([back], Setup(served, 0))
    assert answer_of(study, "count", run.name).fields["server"] == served.server


@pytest.mark.parametrize("ending", KINDS)
def test_an_older_copy_learns_what_was_undone_and_replaced(sample, sample_folder, tmp_path, write, ending):
    import_files(sample, [write("late.csv", "id,response\ncount,A\n")])
    with Study(sample) as study:
        alpha = study.catalog.find_run("alpha")
        mark(study, [1], alpha, note="first", tags=["gone"], verdict=Outcome.WRONG, status=Status.DROPPED)
        answer_as(study, "p9", "count", "C")
        older, old_export = copy_of(sample, "older"), export(study, tmp_path / "old", ending, "id:count")
        undo(study), undo(study, "p9")
        for note in ("second", "third"):
            mark(study, [1], alpha, note=note)
    import_files(sample, [write("late.csv", "id,response\ncount,B\n")])
    with Study(sample) as study:
        new_export, expected, now = (
            export(study, tmp_path / "new", ending, "id:count"),
            study.rows("id:count"),
            state_of(study),
        )
    assert (expected[0]["note"], expected[0]["tags"], expected[0]["verdict"]) == ("third", [], "right")
    with opened(new_export) as there:
        newer = copy_of(there.path, "newer")
    for path, sent in ((older, new_export), (newer, old_export), (newer, older), (sample, old_export)):
        take(path, sent)
        with Study(path) as study:
            assert (study.rows("id:count"), disagreements(study)) == (expected, [])
    assert state(sample) == now


@pytest.mark.parametrize("ending", KINDS)
def test_changes_on_top_of_an_undone_or_replaced_edit_are_no_disagreement(study, tmp_path, ending):
    mark(study, [1], status=Status.DROPPED)
    undo(study)
    for text in ("How many dips?", "How many bends?"):
        revise(study, "count", text=text)
    with opened(export(study, tmp_path / "out", ending, "id:count")) as there:
        mark(there, [1], status=Status.ACCEPTED, author="colleague")
        revise(there, "count", "colleague", text="How many knee bends?")
    assert merge(study, [there.path])[0].words == "2 edits by colleague" and disagreements(study) == []
    assert (stored(study, 1).status, stored(study, 1).question.text) == (Status.ACCEPTED, "How many knee bends?")


def _without_earlier_answers(found):
    """A person's answers that count are under "answers". The edits also hold replaced ones, which no export has."""
    return found | {"edits": [edit for edit in found["edits"] if not edit.startswith("('answer'")]}


@pytest.mark.parametrize("seed", range(4))
def test_work_goes_back_and_forth_between_a_study_and_its_part(sample, tmp_path, seed):
    chance = random.Random(seed)
    work_on(sample, "owner", chance, 25)
    with Study(sample) as study:
        sent = export(study, tmp_path / "out", ".cuelens")
    for turn in range(2):
        work_on(sample, "owner", chance, 8)
        work_on(sent, "colleague", chance, 12)
        expected = copy_of(sample, f"expected-{turn}")
        take(expected, sent)
        with Study(sent) as part:
            take(sample, export(part, tmp_path / f"back-{turn}", ".jsonl"))
        with Study(sample) as study:
            take(sent, export(study, tmp_path / f"forth-{turn}", ".csv"))
        here, there, merged = (_without_earlier_answers(state(path)) for path in (sample, sent, expected))
        assert here == merged and here | {"tracks": {}} == there | {"tracks": {}}


@pytest.mark.parametrize("ending", KINDS)
def test_a_settlement_goes_along_until_it_lapses(study, tmp_path, ending):
    with Study(copy_of(study.path, "other")) as other:
        revise(other, "count", "two", text="How many dips?")
    revise(study, "count", "one", text=f"How many {marker('settled')}?")
    merge(study, [other.path])
    do(study, disagreements(study)[0].options[0][2])
    with opened(export(study, tmp_path / "settled", ending, "id:count")) as there:
        assert (stored(there, 1).question, disagreements(there)) == (stored(study, 1).question, [])
    revise(study, "count", text="How many bends?")
    export(study, tmp_path / "lapsed", ending, "id:count")
    assert (markers_in(tmp_path / "settled"), markers_in(tmp_path / "lapsed")) == ({"settled"}, set())


@pytest.mark.parametrize("name", ["part-0.1.0.cuelens", "reviews-0.1.0.csv"])
def test_a_part_and_a_table_of_the_first_release_are_taken_whole(study, tmp_path, name):
    """Both are of the sample. A note was written over there, and then a tag was given and undone."""
    take(study.path, Path(shutil.copy(STUDIES / name, tmp_path)))
    study.refresh()
    (row,) = study.rows("id:count")[:1]
    assert (row["note"], row["tags"], row["verdict"], len(study.catalog.runs)) == ("second", ["kept"], "wrong", 6)
    assert len(study.rows("set:few")) == len(study.rows("id:count")) and disagreements(study) == []
    undo(study, "tester")
    assert study.rows("id:count")[0]["note"] == "first"


def test_excerpts_of_a_set_join_and_give_way_to_the_whole_set(study, tmp_path):
    freeze(study, "few", "count hand tone")
    first, second = (export(study, tmp_path / name, ".cuelens", f"id:{name}") for name in ("tone", "count"))

    def members():
        with Study(first) as part:
            assert disagreements(part) == []
            return [member.question for member in part.catalog.members(EditAction.SET, "few".__eq__)]

    assert members() == ["tone"]
    take(first, second)
    assert members() == ["count", "tone"]
    take(first, study.path)
    assert members() == ["count", "hand", "tone"]


def test_questions_that_are_numbered_differently_merge_only_once_both_have_the_same_file(study_of, write, tmp_path):
    lines = [f"Question {word}?,x\n" for word in "abcdefghij"]
    path = study_of({"q.csv": "id,question,answer\n" + "".join(f"{n},{line}" for n, line in enumerate(lines))})
    del lines[7]
    other = write("else/q.csv", "id,question,answer\n" + "".join(f"{n},{line}" for n, line in enumerate(lines)))
    import_files(tmp_path / "other.cuelens", [other])
    with Study(tmp_path / "other.cuelens") as study:
        sent = export(study, tmp_path / "out", ".cuelens")
    for into, source in ((path, sent), (sent, path)):
        with pytest.raises(FileError, match="numbered differently"):
            take(into, source)
    with Study(path) as study:
        mark(study, [9], note="Mine", author="colleague")
        old = export(study, tmp_path / "old", ".cuelens")
    with Study(old) as part:
        mark(part, [9], note="About i", author="colleague")
    for renumbered in (path, old):
        import_files(renumbered, [write("q.csv", other.read_text())])
    take(path, old)
    with Study(path) as study:
        notes = [
            (edit.target.question, edit.value["text"]) for edit in study.catalog.edits if edit.action == EditAction.NOTE
        ]
        assert (notes, stored(study, "7").question.text) == ([("7", "About i")], "Question i?")


def test_what_goes_in_is_said_from_what_is_exported(marked):
    with Study(marked) as study:
        rows = [stored(study, "one").row]
        table, part = contents.of_table(study, rows), contents.of_part(study, rows, False, lambda _: None)
    assert table[:2] == [
        "The table holds 1 question with references and columns; 3 answers of stale, model and asked, with prompts, "
        "settings and verdicts; 1 answer of people; 1 tag and 1 note by reviewers; "
        "the set “both” and the reel “talk”.",
        "It names p1 and tester, so that it can be merged back.",
    ]
    assert part[2] == "A folder beside it holds the video, sound and tracks of 1 whole clip."


@pytest.mark.parametrize("ending", KINDS)
def test_a_persons_replaced_answer_stays_behind_and_counts_again_after_an_undo(study, tmp_path, ending):
    for response in (marker("first"), "B"):
        answer_as(study, "p9", "count", response)
    sent, before = export(study, tmp_path / "out", ending, "id:count"), state_of(study)
    assert markers_in(tmp_path / "out") == set()
    assert take(study.path, sent) == "nothing new" and state(study.path) == before
    undo(study, "p9")
    later = export(study, tmp_path / "later", ending, "id:count")
    opened(sent).close()
    take(there := sent.with_suffix(".cuelens"), later)
    take(study.path, there)
    for path in (study.path, there):
        with Study(path) as each:
            assert answer_of(each, "count", "p9").response == marker("first")


@pytest.mark.parametrize("ending", KINDS)
def test_runs_that_are_named_after_folders_go_without_them(study_of, tmp_path, ending):
    names = [f"/home/{marker(user)}/step100" for user in ("ann", "bob")]
    results = "id,response,model\n" + "".join(f"1,Me,{name}\n" for name in (*names, "org/model"))
    with Study(study_of({"q.csv": "id,question,answer\n1,Who?,Me\n", "results.csv": results})) as study:
        run_changes.rename(study, study.catalog.find_run("org/model"), f"org/model at http://{marker('host')}:80/v1")
        sent, before = export(study, tmp_path / "out", ending), state_of(study)
    assert markers_in(tmp_path / "out") == set()
    with opened(sent) as there:
        assert sorted(run.name[:9] for run in there.catalog.runs) == ["org/model", "step100 [", "step100 ["]
    take(study.path, there.path)
    assert state(study.path) == before


@pytest.mark.parametrize("ending", KINDS)
def test_columns_with_a_key_or_a_server_stay_behind(study_of, tmp_path, ending):
    private = ",".join(map(marker, ("key", "host", "base")))
    results = f"id,question,answer,response,max_tokens,OPENAI_API_KEY,host,api_base\n1,Who?,Me,Me,64,{private}\n"
    with Study(study_of({"results.csv": results})) as study:
        sent, before = export(study, tmp_path / "out", ending), state_of(study)
        write_questions(study, [1], tmp_path / "out" / "questions.csv")
    assert markers_in(tmp_path / "out") == set()
    assert take(study.path, sent) == "nothing new" and state(study.path) == before
    with opened(sent) as there:
        assert answer_of(there, "1", "results").fields["max_tokens"] == "64"


def test_cleaned_questions_lack_the_other_columns_of_raters_rows(study_of, tmp_path):
    rated = f"id,question,answer,rater,response,email\n1,Who?,Me,p1,Me,{marker('email')}\n"
    with Study(study_of({"rated.csv": rated})) as study:
        warnings = write_questions(study, [1], out := tmp_path / "questions.csv")
    assert out.read_text().splitlines() == ["id,dataset,question,answer", f"1,{tmp_path.name},Who?,Me"]
    assert warnings[1:] == ["questions.csv: it leaves out these columns, which came with answers: email."]


@pytest.mark.parametrize("ending", KINDS)
@pytest.mark.parametrize("name", ["q.csv", "model.csv"])
def test_an_export_does_not_bring_back_an_import_that_was_undone_since(write, tmp_path, ending, name):
    files = {"q.csv": "id,question,A,B,answer\n1,Who?,Me,You,{}\n", "model.csv": "id,response\n1,{}\n"}
    import_files(path := tmp_path / "whole.cuelens", [write(each, text.format("Me")) for each, text in files.items()])
    import_files(path, [write(name, files[name].format("You"))])
    with Study(path) as study:
        mark(study, [1], note="Sent", author="colleague")
        sent = export(study, tmp_path / "out", ending)
        steps.invert_operation(study, steps.last_operation(study.db))
        expected = study.rows()
    assert (expected[0]["verdict"], expected[0]["note"]) == ("right", "Sent")
    said = take(path, sent) if ending == ".cuelens" else "".join(import_files(path, [sent]).warnings)
    assert "left out 1 row of an import that you have undone" in said
    with Study(path) as study:
        assert study.rows() == expected
