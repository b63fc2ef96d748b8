"""Columns that are named or filled as in other projects' files. Nine of the twelve replies are right in each."""

import json

import pytest

import cuelens
from cuelens.core.analysis import analyse
from cuelens.core.errors import InDoubt
from cuelens.core.importing import import_files
from cuelens.core.records import Kind
from cuelens.core.study import Study
from tests.support.reading import lines, listed, questions_of, scores

OPTIONS = ["red", "green", "blue"]
REVERSED = "Which?\nA. blue\nB. green\nC. red"
ITEMS = [(n, n % 3, (n + (n >= 9)) % 3) for n in range(12)]  # each number, right option, and chosen option


def asked(n):
    return {"id": f"x{n}", "question": f"What colour is cup {n}?"}


def table(cells, name="m.jsonl"):
    return {name: lines([asked(n) | cells(right, said) for n, right, said in ITEMS])}


def choices(cells, name="m.jsonl"):
    return table(lambda a, b: {"options": OPTIONS} | cells(a, b), name)


def beside_questions(cells):
    replies = lines([{"id": f"x{n}"} | cells(said) for n, _, said in ITEMS])
    return choices(lambda a, _: {"answer": "ABC"[a]}, "q.jsonl") | {"m.jsonl": replies}


def in_columns(stem, first=0):
    return {f"{stem}{first + place}": text for place, text in enumerate(OPTIONS)}


def judged(cells):
    return table(lambda a, b: {"answer": "a red one", "pred": "Some colour"} | cells(a == b))


def span(place, scale=1):
    return [10 * place * scale, (10 * place + 8) * scale]


def ego4d():
    def annotation(first):
        queries = [
            {"query": f"where is cup {n}?", "clip_start_sec": span(a)[0], "clip_end_sec": span(a)[1]}
            | {"video_start_sec": 500, "video_end_sec": 508}
            for n, a, _ in ITEMS[first : first + 6]
        ]
        return {"annotation_uid": f"a{first}", "language_queries": [{"template": None}, *queries]}

    clips = [{"clip_uid": "cut", "clip_start_sec": 0, "clip_end_sec": 480, "annotations": [*map(annotation, (0, 6))]}]
    results = [
        {"clip_uid": "cut", "annotation_uid": f"a{n // 6 * 6}", "query_idx": n % 6 + 1}
        | {"predicted_times": [span(b), span(a)]}
        for n, a, b in ITEMS
    ]
    return {
        "nlq_val.json": json.dumps({"videos": [{"video_uid": "a-whole-day", "clips": clips}]}),
        "m.json": json.dumps({"version": "1.0", "results": results}),
    }


NINE_OF_TWELVE = {
    "positions by id": beside_questions(lambda b: {"pred": b}),
    "ranked letters": beside_questions(lambda b: {"pred": ["ABC"[b], "ABC"[b - 1], "ABC"[b - 2]]}),
    "ranked positions": beside_questions(lambda b: {"pred": [b, (b + 1) % 3]}),
    "answers are options": table(lambda a, b: {"answers": OPTIONS, "correct_index": a, "pred": OPTIONS[b]}),
    "answers are spellings": table(lambda a, b: {"answers": [a, f"{a} cups"], "answer": a, "pred": b}),
    "a column for each answer": table(lambda a, b: in_columns("answer", 1) | {"idxCorrect": a + 1, "pred": b + 1}),
    "a letter as an index": choices(lambda a, b: {"golden_choice_idx": "ABC"[a], "pred": "ABC"[b]}),
    "a column as a reference": table(lambda a, b: in_columns("option_") | {"gt": f"option_{a}", "pred": f"option_{b}"}),
    "Option B as a reference": choices(lambda a, b: {"gt": f"Option {'ABC'[a]}", "pred": "ABC"[b]}),
    "a printed list as a reference": choices(lambda a, b: {"gt": str(["ABC"[a]]), "pred": "ABC"[b]}),
    "answer beside a label": {
        "m.json": json.dumps({f"q{n:03}": {"answer": said, "label": right} for n, right, said in ITEMS})
    },
    "answer beside a position": choices(lambda a, b: {"correct_choice": a, "answer": "ABC"[b]}, "results.jsonl"),
    "a pick": choices(lambda a, b: {"answer": "ABC"[a], "chosen_option": "ABC"[b]}),
    "an unknown model": choices(lambda a, b: {"answer": "ABC"[a], "Our-Net": "ABC"[b]}, "output_Our-Net.jsonl"),
    "a blank response": choices(lambda a, b: {"answer": "ABC"[a], "response": "", "pred": "ABC"[b]}),
    "frames are files": choices(lambda a, b: {"answer": "ABC"[a], "pred": "ABC"[b], "frames": ["f/1.jpg"]}),
    "a header line": {
        "m.jsonl": lines(
            [
                ["record_id", "q_body", "option0", "option1", "option2", "answer", "pred"],
                *([n, f"What colour is cup {n}?", *OPTIONS, right, said] for n, right, said in ITEMS),
            ]
        )
    },
    "a judge's object": judged(lambda ok: {"gpt_response": str({"pred": "yes" if ok else "no", "score": 1 + 3 * ok})}),
    "a judge's word beside its mark": judged(lambda ok: {"acc": "yes" if ok else "no", "score": 1 + 3 * ok}),
    "judge holds verdicts": judged(lambda ok: {"judge": ok}),
    "judge_result": judged(lambda ok: {"judge_result": "CORRECT" if ok else "INCORRECT"}),
    "references are frames": table(
        lambda a, b: {"gt": span(a + 1, 25), "fps": 25, "num_frames": 1000, "pred": span(b + 1)}
    ),
    "references are seconds": table(
        lambda a, b: {"gt": span(a + 1), "fps": 25, "num_frames": 1000, "pred": span(b + 1)}
    ),
    "Ego4D": ego4d(),
    "a final answer": choices(lambda a, b: {"answer_label": a, "model_out": f"Final Answer: ({b + 1})"}),
    "shuffled in a column": choices(
        lambda a, b: {"gt": OPTIONS[a], "shuffled_options": OPTIONS[::-1], "pred": "CBA"[b]}
    ),
    "shuffled in the prompt": choices(lambda a, b: {"gt": OPTIONS[a], "prompt": REVERSED, "pred": "CBA"[b]}),
    "shuffled, by id": beside_questions(lambda b: {"options_shown": OPTIONS[::-1], "pred": "CBA"[b]}),
    "a position in an object": choices(lambda a, b: {"gt": a, "pred": json.dumps({"why": "so", "final_answer": b})}),
    "labels beside texts": table(
        lambda a, b: {"choices": {"label": [*"ABC"], "text": OPTIONS}, "gt": "ABC"[a], "pred": OPTIONS[b]}
    ),
    "captions of one video": {
        "m.jsonl": lines(
            [{"video": "v.mp4", "caption": f"cup {n}", "y_true": "ABC"[a], "y_pred": "ABC"[b]} for n, a, b in ITEMS]
        )
    },
    "entries": choices(lambda a, _: {"gt": "ABC"[a]}) | {"pred.jsonl": lines([{f"x{n}": b} for n, _, b in ITEMS])},
    "pairs": choices(lambda a, _: {"gt": "ABC"[a]}) | {"pred.json": json.dumps([[f"x{n}", b] for n, _, b in ITEMS])},
}


@pytest.mark.parametrize("name", NINE_OF_TWELVE)
def test_nine_of_twelve_are_right(study_of, name):
    (score,) = scores(study_of(NINE_OF_TWELVE[name]))
    assert (score["correct"], score["total"], score["unscored"]) == (9, 12, 0)


def test_a_span_is_in_the_clip_that_was_cut_from_a_video(study_of):
    assert set(listed(study_of(ego4d()), "video")) == {("cut",)}


def test_a_column_of_video_files_names_the_videos_whatever_its_name(study_of):
    assert set(listed(study_of(choices(lambda a, b: {"source": "a.mp4", "gt": a, "pred": b})), "video")) == {("a.mp4",)}


def test_one_number_under_frames_in_every_row_is_a_count(study_of):
    assert set(listed(study_of(beside_questions(lambda b: {"pred": b, "frames": 8})), "frames")) == {(None,)}


@pytest.mark.parametrize(("letters", "meaning"), [("ABC", "=listed"), ("CBA", "=shown")])
def test_letters_beside_two_orders_of_the_options_are_asked_about(write, path, letters, meaning):
    file = write("m.jsonl", choices(lambda a, b: {"gt": letters[a], "prompt": REVERSED, "pred": "CBA"[b]})["m.jsonl"])
    with pytest.raises(InDoubt, match="another order"):
        import_files(path, [file])
    import_files(path, [file], mapping={"letters": meaning})
    assert scores(path)[0]["correct"] == 9


def test_replies_that_fit_far_better_when_counted_unlike_the_references_are_asked_about(write, path):
    rows = table(lambda a, _: {"options": [*OPTIONS, "pink"], "answer_idx": a, "pred": a + 1})
    with pytest.raises(InDoubt, match="ambiguous"):
        import_files(path, [write("m.jsonl", rows["m.jsonl"])])


def test_lists_in_the_options_own_order_are_hedges_and_no_ranking(study_of):
    path = study_of(beside_questions(lambda b: {"pred": sorted(["ABC"[b], "ABC"[b - 1]])}))
    assert set(listed(path, "verdict")) == {("unparsed",)}


def test_a_withheld_reference_makes_no_reply_wrong(study_of):
    path = study_of(choices(lambda a, b: {"answer": "ABC"[a] if a == b else "NA", "pred": "ABC"[b]}))
    assert listed(path, "verdict") == [("right",)] * 9 + [("unjudged",)] * 3
    assert {question.kind for question in questions_of(path)} == {Kind.CHOICE}
    (score,) = scores(path)
    assert (score["total"], score["accuracy"], score["coverage"], score["no_reference"]) == (9, 1, 1, 3)
    assert [(one["total"], one["accuracy"]) for one in scores(path, where="is:unjudged")] == [(3, None)]
    with Study(path) as study:
        assert {entry["accuracy"] for entry in analyse(study, "scoreboard")["scoreboard"]} == {1, 1 / 3}  # and chance
        assert [entry["dropped"] for entry in analyse(study, "official")["official"]] == [0]
    with cuelens.open(path) as study:
        assert len(study.sample("all", 12)) == 12


@pytest.mark.parametrize(
    ("cells", "mapping"),
    [
        (lambda a, b: {"response": "ABC"[a], "predict": "ABC"[b]}, {"answer": "response"}),
        (lambda a, b: {"instruction": "Pick one.", "output": OPTIONS[a], "pred": OPTIONS[b]}, {"answer": "output"}),
        (lambda a, b: {"tgt": "ABC"[a], "a": "ABC"[b]}, {"response": "a"}),
    ],
)
def test_a_column_that_may_hold_references_or_replies_is_asked_about(write, path, cells, mapping):
    file = write("m.jsonl", choices(cells)["m.jsonl"])
    with pytest.raises(InDoubt, match="a model's replies"):
        import_files(path, [file])
    import_files(path, [file], mapping=mapping)
    assert scores(path)[0]["correct"] == 9
