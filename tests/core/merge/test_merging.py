"""Merging copies, parts and tables of reviews, and settling what reviewers disagree on."""

import csv
import json
import random
import shutil
from itertools import permutations

import pytest

from cuelens.core.analysis import analyse, sampling
from cuelens.core.answer import target_of
from cuelens.core.errors import CueLensError, FileError
from cuelens.core.export.part import write_part
from cuelens.core.export.table import write_table
from cuelens.core.importing import import_files
from cuelens.core.media import VideoReader
from cuelens.core.merge.merging import merge
from cuelens.core.query import language
from cuelens.core.records import Outcome, Reply, Status, Verdict, VerdictSource
from cuelens.core.review import reels
from cuelens.core.review.disagreements import disagreements
from cuelens.core.review.marking import mark
from cuelens.core.study import Study, answer_writing, clips, run_changes, runs, tries
from cuelens.core.tracks.clip_tracks import load_tracks
from tests.core.review.test_reviewing import TYPES, add_question
from tests.support.folders import STUDIES
from tests.support.reading import listed
from tests.support.reviewing import answer_as, answer_of, do, revise, state_of, stored, undo

pytestmark = pytest.mark.slow


def copy_of(path, name):
    return shutil.copy(path, path.with_name(f"{name}.cuelens"))


def merged(first, *others):
    path = copy_of(first, "merged")
    with Study(path) as study:
        merge(study, others)
        return state_of(study)


def work_on(path, author, chance, count):
    """Random edits of every kind, with tries, verdicts and runs."""
    with Study(path) as study:
        for _ in range(count):
            row, run = chance.randint(1, 3), study.catalog.runs[chance.randint(0, 1)]
            answer, word = answer_of(study, row, run.name), chance.choice("xyz")
            reply = Reply(chance.choice("AB"), fields={"changes": [word], "pictures": [word]})
            item = answer_writing.NewAnswer(row, stored(study, row).revision, reply)
            match chance.randint(0, 13):
                case 0 | 1:
                    mark(study, [row], run, verdict=chance.choice([Outcome.RIGHT, Outcome.WRONG]), author=author)
                case 2:
                    mark(study, [row], run, tags=[chance.choice(TYPES)], note=word, author=author)
                case 3:
                    mark(study, [row], status=chance.choice([Status.DROPPED, Status.ACCEPTED]), author=author)
                case 4:
                    revise(study, row, author, text=f"Is it {word}?")
                case 5:
                    revise(study, row, author, start=chance.random(), references=(chance.choice("AB"),))
                case 6:
                    answer_as(study, chance.choice([author, "both"]), row, chance.choice("AB"))
                case 7:
                    tries.add_try(study, answer, item, {word: word.encode()})
                case 8:
                    verdict = Verdict(VerdictSource.JUDGE, chance.choice([Outcome.RIGHT, Outcome.WRONG]), word)
                    answer_writing.add_verdict(study, answer, item.revision, verdict)
                case 9:
                    with study.transaction():
                        answer_writing.add_answer(study, runs.add(study.db, "new", "model", author + word), item)
                case 10:
                    add_question(study)
                case 11:
                    run_changes.rename(study, run, f"{word}{run.row}")
                case 12:
                    do(
                        study,
                        reels.reel("talk", [reels.Slide(target_of(stored(study, row).question), word)]),
                        author=author,
                    )
                case 13:
                    mark(study, [row], tags=[word], author=author)
                    undo(study, author)


@pytest.mark.parametrize("seed", [0, 1, 2, 8, 22])
def test_copies_merge_to_the_same_in_any_order(sample, seed):
    chance = random.Random(seed)
    work_on(sample, "first", chance, 6)
    copies = [copy_of(sample, name) for name in ("one", "two", "three")]
    for path in copies:
        work_on(path, path.stem, chance, 25)
    first, *others = (merged(*order) for order in permutations(copies))
    assert all(state == first for state in others)
    with Study(copies[1]) as study:
        merge(study, copies[2:])
    assert merged(copies[0], copies[1]) == merged(copies[1], copies[0], copies[2], copies[0]) == first
    with Study(copy_of(copies[0], "all")) as study:
        merge(study, copies[1:])
        assert [report.words for report in merge(study, copies)] == ["nothing new"] * 3
        log = set(study.db.execute("SELECT * FROM edits"))
        pictures = set(study.db.execute("SELECT * FROM pictures"))
    for path in copies:
        with Study(path) as study:
            assert set(study.db.execute("SELECT * FROM edits")) <= log
            assert set(study.db.execute("SELECT * FROM pictures")) <= pictures


@pytest.fixture
def differing(sample):
    other = copy_of(sample, "other")
    for path, author, outcome, name, key in ((sample, "one", "right", 0, "A"), (other, "two", "wrong", 1, "B")):
        with Study(path) as study:
            run = study.catalog.find_run("alpha")
            mark(study, [4], run, verdict=Outcome(outcome), tags=[TYPES[name], author], author=author)
            mark(study, [1], run, verdict=Outcome.RIGHT, tags=[TYPES[0], author], note=author, author=author)
            revise(study, "hand", author, references=(key,), **{"start": 1.0} if name == 0 else {})
    with Study(sample) as study:
        merge(study, [other])
        yield study


def test_disagreements_are_listed_and_both_sides_kept(differing):
    assert [
        (disagreement.entry["question"], disagreement.about, [side[:2] for side in disagreement.options])
        for disagreement in disagreements(differing)
    ] == [
        ("hand", "references", [("one", "A"), ("two", "B")]),
        ("why", "tags", [("one", f"{TYPES[0]}, one"), ("two", f"{TYPES[1]}, two")]),
        ("why", "verdict", [("one", "right"), ("two", "wrong")]),
    ]
    assert differing.rows("id:count")[0]["note"] == "one\ntwo"
    assert (stored(differing, "hand").question.start, stored(differing, "hand").question.references) == (1.0, ("B",))
    assert language.select(differing.catalog, "is:disputed").tolist() == [4]


def test_settling_decides_and_leaves_the_reviewers_agreement_as_it_was(differing):
    def agreement():
        sources = analyse(differing, "sources", sources=("reviewer:one", "reviewer:two"))["sources"]
        return sources[0]["agreement"], analyse(differing, "errors")["reviewers"][0]["agreement"]

    before = state_of(differing)
    do(differing, *(disagreement.options[0][2] for disagreement in disagreements(differing)), author="two")
    (row,) = differing.rows("id:why")[:1]
    assert (row["verdict"], sorted(row["tags"])) == ("right", [TYPES[0], "one", "two"])
    assert stored(differing, "hand").question.references == ("A",) and agreement() == (0.5, 0.5)
    assert disagreements(differing) == [] and len(language.select(differing.catalog, "is:disputed")) == 0
    undo(differing, "two")
    assert state_of(differing) == before


def test_a_change_made_after_seeing_anothers_is_no_disagreement(sample):
    with Study(sample) as study:
        mark(study, [1], status=Status.DROPPED, author="one")
        with Study(other := copy_of(sample, "other")) as copy:
            mark(copy, [1], status=Status.ACCEPTED, author="two")
        merge(study, [other])
        assert (stored(study, 1).status, disagreements(study)) == (Status.ACCEPTED, [])


@pytest.mark.parametrize("change", ["join", "split"])
def test_reviews_follow_a_run_that_the_other_copy_joined_or_split(study_of, change):
    asked = "dataset,id,question,A,B,answer\nd,1,One?,x,y,A\ne,2,Two?,x,y,A\n"
    path = study_of({"q.csv": asked, "m.csv": "id,dataset,response\n1,d,A\n", "n.csv": "id,dataset,response\n2,e,B\n"})
    with Study(path) as study:
        mark(study, [2], study.catalog.runs[1], verdict=Outcome.WRONG)
        if change == "split":
            run_changes.join(study, study.catalog.runs[0], study.catalog.runs[1:])
        with Study(other := copy_of(path, "other")) as copy:
            mark(copy, [2], copy.catalog.runs[-1], verdict=Outcome.RIGHT)
        first, *rest = study.catalog.runs
        run_changes.join(study, first, rest) if change == "join" else run_changes.split(study, first)
    state = merged(path, other)
    assert state == merged(other, path) and state["disagreements"] == []
    assert state["scores"] == [("m", "d", 1, 1), ("m" if change == "join" else "m (e)", "e", 1, 1)]


def test_two_imports_of_one_folder_merge_though_it_was_renamed(sample, sample_folder, tmp_path):
    import_files(other := tmp_path / "other.cuelens", [shutil.copytree(sample_folder, tmp_path / "renamed")])
    with Study(other) as study:
        mark(study, [2], study.catalog.find_run("alpha"), verdict=Outcome.RIGHT)
        do(study, sampling.freeze_as_set(study.catalog, "few", sampling.parse_pasted_ids(study.catalog, "hand"), None))
    with Study(sample) as study:
        assert merge(study, [other])[0].words == "2 edits by tester"
        assert (study.catalog.size, study.rows("set:few")[0]["verdict"]) == (4, "right")


def test_a_newer_question_file_in_one_copy_wins_either_way(study_of, write):
    path = study_of({"q.csv": "id,question,answer\n1,One?,x\n2,Two?,y\n3,Three?,z\n"})
    other = copy_of(path, "other")
    import_files(other, [write("q.csv", "id,question,answer\n1,One?,mended\n2,Two?,y\n3,Three?,z\n")])
    assert merged(path, other) == merged(other, path)
    assert merged(path, other)["questions"]["q/1"][0].references == ("mended",)


def test_what_cannot_be_merged_changes_nothing(study_of, write, tmp_path):
    path = study_of({"q.csv": "id,question,answer\n1,One?,x\n"})
    import_files(stranger := tmp_path / "stranger.cuelens", [write("else/q.csv", "id,question,answer\n1,Who?,y\n")])
    with Study(good := copy_of(path, "good")) as study:
        mark(study, [1], tags=["kept out"])
    before = path.read_bytes()
    for bad, cause in (
        (stranger, "other questions"),
        (path, "the study itself"),
        (write("x.cuelens", "text" * 99), "not a"),
    ):
        with Study(path) as study, pytest.raises(FileError, match=f"{bad.name}: .*{cause}"):
            merge(study, [good, bad])
    assert path.read_bytes() == before


def test_an_older_copy_is_merged_without_being_written(sample, tmp_path):
    old = shutil.copy(STUDIES / "format-1.cuelens", tmp_path / "old.cuelens")
    with Study(sample) as study:
        merge(study, [old])
        assert [row["note"] for row in study.rows() if row["note"]] == ["B is not C"]
    assert old.read_bytes() == (STUDIES / "format-1.cuelens").read_bytes()


def test_a_part_works_far_from_the_original_and_its_reviews_come_back(sample_folder, tmp_path):
    folder = shutil.copytree(sample_folder, tmp_path / "sample")
    import_files(path := tmp_path / "whole.cuelens", [folder])
    with Study(path) as study:
        do(
            study,
            sampling.freeze_as_set(study.catalog, "few", sampling.parse_pasted_ids(study.catalog, "hand tone"), None),
        )
        mark(study, [2], tags=["mine"])
        (tmp_path / "out").mkdir()
        write_part(study, language.select(study.catalog, "set:few").tolist(), tmp_path / "out" / "part.cuelens")
        expected = study.rows("set:few")
        with pytest.raises(FileError, match="exists already"):
            write_part(study, [1], tmp_path / "out" / "part.cuelens")
    sent = (tmp_path / "out").rename(tmp_path / "sent") / "part.cuelens"
    folder.rename(tmp_path / "away")
    with Study(sent) as part:
        assert part.rows() == part.rows("set:few") == expected
        squat, talk = (clips.load(part, stored(part, name).clip) for name in ("hand", "tone"))
        with VideoReader(squat.views[0].path) as video:
            assert len(video) == 120
        assert (len(load_tracks(squat, None).people), len(load_tracks(talk, None).turns)) == (1, 2)
        mark(part, [2], part.catalog.find_run("blind"), verdict=Outcome.RIGHT, author="colleague")
    (tmp_path / "away").rename(folder)
    with Study(path) as study:
        before = clips.load(study, 1)
        assert merge(study, [sent])[0].words == "1 edit by colleague" and clips.load(study, 1) == before
        assert study.rows("id:tone")[1]["verdict"] == "right"
    assert import_files(sent, [folder]).files[0].new_questions == 2  # its files do not pass for imported


HOSTILE = ["=1+1", "'=quoted", "@SUM(A1)", " -2", '<script>"x",\r\n</script>', "他用左手\u2028😀", "\0\ttab "]


@pytest.mark.parametrize("ending", [".csv", ".jsonl"])
@pytest.mark.parametrize("into", ["nothing", "the same files"])
def test_a_table_of_reviews_imports_again_without_loss(sample, sample_folder, tmp_path, ending, into):
    work_on(sample, "one", random.Random(1), 40)
    work_on(other := copy_of(sample, "other"), "two", random.Random(2), 20)
    with Study(sample) as study:
        merge(study, [other])
        for number, text in enumerate(HOSTILE):
            answer_as(study, f"+p{number}", "why", text)
            mark(study, [4], study.catalog.find_run(f"+p{number}"), tags=[text], note=text)
        do(study, sampling.freeze_as_set(study.catalog, "few", sampling.parse_pasted_ids(study.catalog, "hand"), None))
        write_table(study, language.select(study.catalog, "").tolist(), out := tmp_path / f"reviews{ending}")
        expected = state_of(study)
    again = tmp_path / "new" / "again.cuelens"
    files = [out] if into == "nothing" else [out, sample_folder]
    assert import_files(again, files, media=sample_folder).warnings == []
    with Study(again) as study:
        assert state_of(study) == expected and clips.load(study, 1).views[0].path.exists()
    assert import_files(sample, [out]).files[0].changes == "nothing new"
    if ending == ".csv":
        with out.open(encoding="utf-8-sig", newline="") as file:
            cells = [cell for row in csv.reader(file) for cell in row]
        assert "'=1+1" in cells and {cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))} <= {"-2"}


class Sheet:
    """An exported CSV, saved again as a spreadsheet on another system would."""

    def __init__(self, study, name="reviews.csv"):
        self.study, self.path = study, study.path.with_name(name)
        write_table(study, language.select(study.catalog, "").tolist(), self.path)
        with self.path.open(encoding="utf-8-sig", newline="") as file:
            self.rows = {(row["id"], row["run"]): row for row in csv.DictReader(file)}

    def save(self, question, run, **cells):
        self.rows[question, run] |= cells
        with self.path.open("w", encoding="utf-16", newline="") as file:
            writer = csv.writer(file, delimiter=";")
            writer.writerow(name.upper() for name in self.rows[question, run])
            writer.writerows(row.values() for row in reversed(self.rows.values()))

    def take(self, question, run, **cells):
        self.save(question, run, **cells)
        return "\n".join(import_files(self.study.path, [self.path]).warnings)

    def now(self, *names):
        return listed(self.study.path, *names, where="id:count")[0]


def test_what_is_changed_in_a_spreadsheet_counts_as_an_edit_once(study):
    alpha = study.catalog.runs[0]
    mark(study, [1], alpha, tags=["old", "left|right"], note="two\nlines")
    mark(study, [1], alpha, tags=["theirs"], note="keep out", author="other")
    sheet = Sheet(study)
    mark(study, [1], alpha, tags=["later"])
    note = sheet.rows["count", "alpha"]["note"] + "\n=more"
    warnings = sheet.take("count", "alpha", verdict="Wrong", tags="left|right | new", note=note, status="accepted")
    assert "1 row changed" in warnings and "1 mark of colleagues" in warnings
    assert sheet.now("verdict", "note", "status") == ("wrong", "keep out\ntwo\nlines\n=more", "accepted")
    assert sorted(sheet.now("tags")[0]) == ["later", "left|right", "new", "theirs"]
    mark(study, [1], alpha, verdict=Outcome.RIGHT)
    sheet.take("why", "alpha", verdict="UNJUDGED")  # which only a spreadsheet has changed
    sheet.take("hand", "alpha", starred="x")
    assert sheet.now("verdict") == ("right",) and listed(study.path, "question", where="is:starred")[0] == ("hand",)
    sheet.take("count", "alpha", status="")
    assert sheet.now("status") == ("",)


def test_two_peoples_sheets_each_give_their_tags(study, monkeypatch):
    for name, sheet in {name: Sheet(study, f"{name}.csv") for name in ("one", "two")}.items():
        monkeypatch.setenv("CUELENS_USER", name)
        sheet.take("count", "blind", tags=TYPES[0])
    assert analyse(study, "errors")["reviewers"][0]["both"] == 1


def test_a_sheets_verdict_is_for_what_it_showed_and_follows_a_joined_run(study, write):
    import_files(study.path, [write("late.csv", "id,response\ntone,joy\n")])
    study.refresh()
    sheet = Sheet(study)
    revise(study, "count", text="How many jumps?")
    run_changes.join(study, study.catalog.find_run("judged"), [study.catalog.find_run("late")])
    assert "has changed since" in sheet.take("count", "alpha", reviewer="right") and sheet.now("verdict") == ("stale",)
    sheet.take("tone", "late", reviewer="wrong")
    assert listed(study.path, "run", "verdict", where="id:tone")[-1] == ("judged", "wrong")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ({"reviewer": "maybe"}, "reviewer is"),
        ({"cuelens_record": '{"version":1,"tar'}, "cut off"),
        ({"cuelens_record": json.dumps({"version": 99})}, "a newer CueLens"),
        ({"id": "hand", "tags": "sorted apart"}, "Sort whole rows"),
    ],
)
def test_a_damaged_sheet_is_refused(study, damage, cause):
    with pytest.raises(CueLensError, match=rf"reviews.csv, row \d+: .*{cause}"):
        Sheet(study).take("count", "alpha", **damage)


def test_a_sheet_is_not_written_over_or_misread_and_says_what_it_lacks(study):
    do(study, sampling.freeze_as_set(study.catalog, "few", sampling.parse_pasted_ids(study.catalog, "hand"), None))
    sheet = Sheet(study)
    sheet.save("hand", "alpha", note="an afternoon's work")
    with pytest.raises(FileError, match="Import it first"):
        Sheet(study)
    del sheet.rows["count", "alpha"]
    assert "first row is gone" in sheet.take("hand", "alpha")
    for row in sheet.rows.values():
        del row["cuelens_record"]
    with pytest.raises(FileError, match="has lost its column"):
        sheet.take("hand", "alpha")


def test_no_cell_is_too_long_for_a_spreadsheet(study, tmp_path):
    answer_as(study, "p4", "why", reply := "= 他 -" * 9000)
    sheet = Sheet(study)
    assert max(len(cell or "") for row in sheet.rows.values() for cell in row.values()) < 32_767
    sheet.save("why", "p4")
    import_files(tmp_path / "new.cuelens", [sheet.path])
    assert (reply,) in listed(tmp_path / "new.cuelens", "response")


@pytest.mark.parametrize("theirs", [("r", "p"), ("t", "r")])
def test_rival_joins_end_as_one_run_in_any_order(study_of, theirs):
    files = {f"{name}.csv": f"id,response\n{at},A\n" for at, name in enumerate("prt")}
    path = study_of({"q.csv": "id,question,A,B,answer\n" + "".join(f"{n},Q{n}?,x,y,A\n" for n in range(3))} | files)
    other = copy_of(path, "other")
    for copy, names in ((path, ("p", "r")), (other, theirs)):
        with Study(copy) as study:
            mark(study, [2], study.catalog.find_run("r"), tags=[copy.stem])
            run_changes.join(study, study.catalog.find_run(names[0]), [study.catalog.find_run(names[1])])
    state = merged(path, other)
    assert state == merged(other, path) == merged(path, other, path, other) == merged(other, path, other)
    assert [sorted(answer[5]) for answer in state["answers"].values() if answer[5]] == [["other", "s"]]
    assert len(state["answers"]) == 3


def test_the_later_import_of_a_question_wins_even_when_it_goes_back(study_of, write):
    text = "id,task,video,question,answer\n1,{},{}.mp4,One?,{}\n"
    path = study_of({"q.csv": text.format("a", "a", "x")})
    import_files(path, [write("q.csv", text.format("a", "a", "y"))])
    import_files(other := copy_of(path, "other"), [write("q.csv", text.format("b", "b", "x"))])
    state = merged(path, other)
    question = state["questions"]["q/1"][0]
    assert state == merged(other, path) and (question.task, question.references, *state["tracks"]) == ("b", ("x",), "b")


def test_a_run_whose_file_differs_only_in_line_ends_is_one_run(sample, sample_folder, tmp_path):
    folder = shutil.copytree(sample_folder, tmp_path / "sample")
    (folder / "alpha.csv").write_bytes((folder / "alpha.csv").read_bytes().replace(b"\n", b"\r\n"))
    (folder / "blind.csv").write_text("id,response\ncount,C\n")
    import_files(other := tmp_path / "other.cuelens", [folder])
    for path, outcome in ((sample, Outcome.RIGHT), (other, Outcome.WRONG)):
        with Study(path) as study:
            mark(study, [1], study.catalog.runs[0], verdict=outcome, author=path.stem)
    state = merged(sample, other)
    assert sorted(name[:7] for name in state["runs"])[:4] == ["alpha", "blind", "blind (", "judged"]
    assert len(state["disagreements"]) == 1


def test_undo_after_a_merge_under_one_name_leaves_the_other_copys_edit(sample):
    other = copy_of(sample, "other")
    for path in (sample, other):
        with Study(path) as study:
            mark(study, [1], note=path.stem)
    with Study(sample) as study:
        merge(study, [other])
        undo(study)
        assert study.rows()[0]["note"] == "sample"
