"""Studies that were imported apart, with runs of one name, merge to one result in any order and grouping."""

import shutil
from itertools import permutations

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from cuelens.core.errors import FileError
from cuelens.core.importing import import_files
from cuelens.core.merge.merging import merge
from cuelens.core.review import reels
from cuelens.core.review.marking import mark
from cuelens.core.study import Study, run_changes
from tests.support.reviewing import state_of

QUESTIONS = "id,question,A,B,answer\n1,One?,x,y,A\n2,Two?,x,y,A\n3,Three?,x,y,A\n"


def imported(folder, rows, line_end="\n", questions=QUESTIONS):
    """A study of its own folder. `rows` has, for each question, the reply and the recorded verdict, or nothing."""
    folder.mkdir()
    (folder / "bench.csv").write_text(questions)
    lines = ["id,response,correct", *(f"{number},{row}" for number, row in enumerate(rows, 1) if row), ""]
    (folder / "model.csv").write_bytes(line_end.join(lines).encode())
    import_files(path := folder / "study.cuelens", [folder / "bench.csv", folder / "model.csv"])
    with Study(path) as study:
        first = next(number for number, row in enumerate(rows, 1) if row)
        mark(study, [first], study.catalog.runs[0], tags=[folder.name], star=True)
    return path


def merged(first, *others):
    path = shutil.copy(first, first.with_name(f"{len(list(first.parent.iterdir()))}.cuelens"))
    with Study(path) as study:
        merge(study, others)
    return path


def state(path):
    with Study(path) as study:
        return state_of(study)


replies = st.sampled_from(["A,1", "A,1", "B,0", "A,0", ""])
line_ends = st.sampled_from(["\n", "\r\n", "\n\n"])


@st.composite
def three_files(draw):
    """Some of them often say the same."""
    contents = draw(st.lists(st.lists(replies, min_size=3, max_size=3).filter(any), min_size=2, max_size=3))
    return [(draw(st.sampled_from(contents)), draw(line_ends)) for _ in range(3)]


@pytest.mark.slow
@settings(max_examples=4, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(three_files())
@example([(["A,1", "", ""], "\n"), (["A,1", "B,0", ""], "\n"), (["A,1", "A,1", ""], "\n")])
@example([(["A,1", "B,0", ""], "\n"), (["A,1", "B,0", ""], "\r\n"), (["A,1", "B,1", ""], "\n")])
@example([(["A,1", "B,0", ""], end) for end in ("\n", "\r\n", "\n\n")])
def test_three_studies_give_one_result_in_any_order_and_grouping(tmp_path_factory, three):
    folder = tmp_path_factory.mktemp("three")
    studies = [imported(folder / name, *file) for name, file in zip("abc", three, strict=True)]
    results = []
    for one, two, last in permutations(studies):
        pair = merged(one, two)
        results += [state(merged(pair, last)), state(merged(last, pair))]
    assert all(result == results[0] for result in results)
    distinct = {tuple(rows) for rows, _ in three}
    scores = [(sum(row.endswith("1") for row in rows), sum(map(bool, rows))) for rows in distinct]
    assert sorted(score[2:] for score in results[0]["scores"]) == sorted(scores)
    assert sorted(tag for answer in results[0]["answers"].values() for tag in answer[5]) == ["a", "b", "c"]
    assert state(merged(merged(*studies), *studies)) == results[0]


def test_twins_keep_the_settings_and_stars_of_both(tmp_path):
    one, two = (imported(tmp_path / name, ["A,1", "B,0"], end) for name, end in (("a", "\n"), ("b", "\r\n")))
    for described, other in ((one, two), (two, one)):
        path = merged(described)
        with Study(path) as study:
            run_changes.describe(study, run := study.catalog.runs[0], {"frames": 16})
            mark(study, [2], run, star=True)
        for result in (merged(path, other), merged(other, path)):
            with Study(result) as study:
                (run,) = study.catalog.runs
                assert (run.name, run.settings, reels.starred(study.catalog)[-1].runs) == (
                    "model",
                    {"frames": 16},
                    (run.uid,),
                )


def test_a_namesakes_file_is_not_taken_for_this_studys(tmp_path):
    one, two = imported(tmp_path / "a", ["A,1", "A,1"]), imported(tmp_path / "b", ["B,0", "B,0"])
    path = merged(one, two)
    (tmp_path / "a" / "model.csv").write_text("id,response,correct\n1,A,1\n2,A,1\n3,A,1\n")
    (tmp_path / "b" / "model.csv").write_text("id,response,correct\n1,B,0\n2,B,0\n3,B,0\n")
    import_files(path, [tmp_path / "b" / "model.csv", tmp_path / "a" / "model.csv"])
    assert sorted(score[2:] for score in state(path)["scores"]) == [(0, 3), (3, 3)]


def test_answers_given_on_another_video_are_not_pooled(tmp_path):
    asked = "id,video,question,A,B,answer\n1,{}.mp4,One?,x,y,A\n"
    one, two = (
        imported(tmp_path / name, [row], questions=asked.format(name))
        for name, row in (("val", "A,1"), ("test", "B,0"))
    )
    for order in ((one, two), (two, one)):
        with pytest.raises(FileError, match="bench/1 is on another video"):
            merged(*order)


@pytest.mark.parametrize("rival", [["A,1", "B,0", "A,1"], ["B,1", "A,0", "B,0"]])
def test_rival_corrections_of_one_run_are_not_mixed(tmp_path, rival):
    def correct(path, rows):
        lines = [f"{number},{row}\n" for number, row in enumerate(rows, 1)]
        (tmp_path / "a" / "model.csv").write_text("id,response,correct\n" + "".join(lines))
        import_files(path, [tmp_path / "a" / "model.csv"])

    right, first = ["B,0", "A,1", "B,0"], imported(tmp_path / "a", ["C,0"] * 3)
    one, two = merged(first), merged(first)
    correct(one, right)
    correct(two, rival)
    assert state(merged(first, one))["scores"] == state(merged(one, first))["scores"] == state(one)["scores"]
    for order in ((one, two), (two, one)):
        with pytest.raises(FileError, match="files for the run model differ"):
            merged(*order)
    correct(two, right)
    assert state(merged(one, two))["scores"] == state(merged(two, one))["scores"] == [("model", "bench", 1, 3)]
