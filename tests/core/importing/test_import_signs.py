"""Signs in a file, beside its ids, that a join is wrong; and files that change between imports."""

import csv
import io
import random

import pytest

from cuelens.core.errors import InDoubt
from cuelens.core.importing import import_files
from tests.support.reading import listed, scores

THINGS = ("dog", "cat", "cup", "door", "ball", "chair", "lamp", "book", "phone", "knife", "spoon", "box")
OPTIONS = {"A": "opens it", "B": "lifts it", "C": "drops it", "D": "hides it"}


def questions(count=12, seed=0, text="What does person {n} of scene {seed} do?", clip="video", name="{seed}_{n}.mp4"):
    chance = random.Random(seed)
    rows = [{"question": text.format(n=n, seed=seed, thing=THINGS[n % 12])} | OPTIONS for n in range(count)]
    clips = [{clip: name.format(n=n, seed=seed)} if clip else {} for n in range(count)]
    return [row | named | {"answer": chance.choice("ABCD")} for row, named in zip(rows, clips, strict=True)]


def perfect(rows, *kept):
    return [{name: row[name] for name in kept} | {"response": row["answer"]} for row in rows]


def without(rows, name):
    return [{key: value for key, value in row.items() if key != name} for row in rows]


@pytest.fixture
def table(write):
    def table(name, rows, first=0):
        text = io.StringIO()
        writer = csv.DictWriter(text, {"id": 0, **rows[0]})
        writer.writeheader()
        writer.writerows({"id": number} | row for number, row in enumerate(rows, first))
        return write(name, text.getvalue())

    return table


@pytest.fixture
def load(path):
    def load(*files, **options):
        import_files(path, files, **options)
        return {f"{entry['run']}@{entry['dataset']}": (entry["correct"], entry["total"]) for entry in scores(path)}

    return load


def test_references_that_a_result_file_states_show_that_it_is_for_other_questions(table, load):
    full = questions(80)
    files = table("b.csv", full), table("m.csv", perfect(full[::4], "answer"))
    with pytest.raises(InDoubt, match="references that it states"):
        load(*files)
    assert load(*files, per_file={"m.csv": {"ids": "other"}}) == {}
    assert load(table("mini.csv", full[::4])) == {"m@mini": (20, 20)}


@pytest.mark.parametrize("kept", [slice(None), slice(None, None, 2), slice(1, None)])
def test_a_question_that_differs_in_one_word_is_no_misspelt_copy(table, load, kept):
    full = questions(text="How many times does the person in the video lift the {thing}?", clip=None)
    count = len(full[kept])
    assert load(table("b.csv", full, 1), table("m.csv", perfect(full[kept], "question"))) == {"m@b": (count, count)}


@pytest.mark.parametrize("change", [lambda rows: rows[1:], lambda rows: rows[::-1], lambda rows: rows[-1:] + rows[:-1]])
@pytest.mark.parametrize(
    ("clip", "name"), [("filename", "{n}.mp4"), ("url", "https://a.test/{n}"), ("video", "https://a.test/watch?v={n}")]
)
def test_questions_of_one_wording_follow_their_clips_when_they_are_renumbered(table, load, clip, name, change):
    full = questions(text="What happens?", clip=clip, name=name)
    load(table("b.csv", full), table("m.csv", perfect(full)))
    assert load(table("b.csv", change(full))) == {"m@b": (12, 12)}


def test_questions_that_nothing_tells_apart_are_not_taken_for_corrected_when_their_order_changes(table, load):
    full = questions(text="What happens?", clip=None)
    load(table("b.csv", full))
    with pytest.raises(InDoubt, match="too alike"):
        load(table("b.csv", full[::-1]))


def test_a_question_file_does_not_take_over_results_that_only_share_its_wording(table, load):
    full = questions(40, text="What happens?")
    load(table("r/m.csv", perfect(full[::4], "question", *OPTIONS, "answer")))
    assert load(table("b.csv", full)) == {"m@r": (10, 10)}


def test_answers_that_name_their_videos_are_joined_by_them_where_the_ids_are_wrong(table, load):
    full = questions(40, text="What happens?")
    assert load(table("b.csv", full), table("m.csv", perfect(full[::4], "video"))) == {"m@b": (10, 10)}


def test_one_file_of_references_serves_each_dataset_that_it_names(table, load):
    sets = {"a": questions(8, 1), "b": questions(8, 2)}
    both = [{"id": n, "dataset": name, "answer": q["answer"]} for name in sets for n, q in enumerate(sets[name])]
    load(*(table(f"{name}.csv", without(rows, "answer")) for name, rows in sets.items()))
    assert load(table("m.csv", perfect(both, "id", "dataset")), table("key.csv", both)) == {
        "m@a": (8, 8),
        "m@b": (8, 8),
    }


def test_references_with_their_questions_words_are_joined_by_those_under_other_ids(table, load):
    full = questions()
    load(table("b.csv", without(full, "answer")), table("m.csv", perfect(full)))
    keyed = [{"question": row["question"], "answer": row["answer"]} for row in full]
    assert load(table("k.csv", keyed, 1)) == {"m@b": (12, 12)}


@pytest.mark.parametrize(
    ("name", "count", "doubt"), [("gpt.csv", 12, "or a model's replies"), ("key.csv", 4, "only 4")]
)
def test_the_first_references_that_questions_get_must_be_beyond_doubt(table, load, name, count, doubt):
    load(table("b.csv", without(questions(), "answer")))
    with pytest.raises(InDoubt, match=doubt):
        load(table(name, [{"answer": "A"}] * count))


def test_a_file_that_the_next_run_writes_over_keeps_both_results(table, load):
    one, two = questions(20, 1), questions(20, 2)
    load(table("a.csv", one), table("b.csv", two))
    load(table("out.csv", perfect(one)), dataset="a", run="first")
    with pytest.raises(InDoubt, match="fit a and b"):
        load(table("out.csv", perfect(two)))
    assert load(table("out.csv", perfect(two)), dataset="b", run="next") == {"first@a": (20, 20), "next@b": (20, 20)}


def test_a_shift_of_ids_is_forgotten_once_the_file_is_mended(table, load):
    full = questions(20)
    load(table("b.csv", full, 1), table("m.csv", perfect(full)), per_file={"m.csv": {"ids": "plus-one"}})
    assert load(table("m.csv", perfect(full), 1)) == {"m@b": (20, 20)}


def test_a_shift_is_seen_where_the_questions_have_a_gap_or_the_run_is_unfinished(table, load):
    full = [{"id": number} | row for number, row in enumerate(questions(), 1)]
    with pytest.raises(InDoubt, match="added to"):
        load(table("b.csv", full[:5] + full[6:]), table("m.csv", perfect(full)))
    with pytest.raises(InDoubt, match="taken from"):
        load(table("b.csv", questions(40)), table("m.csv", perfect(questions(40))[:8], 1))


def test_answers_by_any_former_numbering_can_be_joined(table, load):
    full = questions(40)
    for lost in range(3):
        load(table("b.csv", full[lost:]))
    with pytest.raises(InDoubt, match="renumbered"):
        load(table("m.csv", perfect(full)))
    assert load(table("m.csv", perfect(full)), ids="former") == {"m@b": (40, 40)}


def test_answers_that_came_before_their_renumbered_questions_are_asked_about(table, load):
    full = questions(40)
    rest = full[:25] + full[26:]
    load(table("b.csv", full), table("m.csv", perfect(rest)))
    with pytest.raises(InDoubt, match="renumbered"):
        load(table("b.csv", rest))
    assert load(table("b.csv", rest), per_file={"m.csv": {"ids": "as-written"}}) == {"m@b": (39, 39)}


def test_answers_follow_a_subset_that_is_kept_out_of_the_dataset_named_for_all(table, load):
    full = questions(80)
    load(table("b.csv", full))
    files = table("mini.csv", full[::4]), table("m.csv", perfect(full[::4]))
    assert load(*files, dataset="b", per_file={"mini.csv": {"dataset": "mini"}}) == {"m@mini": (20, 20)}


@pytest.mark.parametrize(
    ("column", "before", "after"),
    [
        ("video", "https://a.test/watch?v=a", "https://a.test/watch?v=b"),
        ("video", "a.mp4 | b.mp4", "a.mp4 | c.mp4"),
        ("filename", "a.mp4", "b.mp4"),
    ],
)
def test_another_address_view_or_file_name_is_another_video(table, load, path, column, before, after):
    first, *rest = questions(4, clip=column)
    load(table("b.csv", [first | {column: before}, *rest]), table("m.csv", perfect([first, *rest])))
    load(table("b.csv", [first | {column: after}, *rest]))
    assert listed(path, "verdict") == [("stale",), ("right",), ("right",), ("right",)]


def test_a_rerun_on_reworded_questions_counts_the_replies_that_stayed_the_same(table, load, path):
    full = questions(4)
    load(table("b.csv", full), table("m.csv", [{"response": "none"}, *perfect(full[1:])]))
    load(table("b.csv", [row | {"question": row["question"] + " Be brief."} for row in full]))
    assert set(listed(path, "verdict")) == {("stale",)}
    assert load(table("m.csv", perfect(full))) == {"m@b": (4, 4)}


def test_a_question_file_that_was_renamed_is_still_corrected_without_a_question(table, load, tmp_path):
    first, *rest = full = questions()
    load(old := table("b.csv", full), table("m.csv", perfect(full)))
    load(old.rename(tmp_path / "final.csv"))
    assert load(table("final.csv", [first | {"answer": "AB"[first["answer"] == "A"]}, *rest])) == {"m@b": (11, 12)}
