"""Ways of writing references, replies and verdicts that are scored wrongly if they are taken at face value."""

import json

import pytest

from cuelens.core.errors import InDoubt
from cuelens.core.importing import import_files
from cuelens.core.study import Study
from tests.core.importing.test_conventions import ITEMS, OPTIONS, QUESTIONS, SPANS, grounding, replies, rows
from tests.core.scoring.test_numerals import COUNT, LENGTH, SHARE, WHEN
from tests.support.cleaning import export
from tests.support.reading import lines, listed, questions_of

PARTS = ["head", "arm", "leg", "hip"]
LISTS = [([0, 2], [0, 2]), ([1, 3], [3, 1]), ([2], [2]), ([0, 1], [0])]
THREE_OF_FOUR = [("right",)] * 3 + [("wrong",)]


def answered(question, *pairs):
    return {"m.jsonl": lines({"id": n, "question": question, "gt": a, "pred": b} for n, (a, b) in enumerate(pairs))}


def several(cells, question="Which move? Select all that apply."):
    listing = [{"id": n, "question": question, "options": PARTS} | cells(*pair) for n, pair in enumerate(LISTS)]
    return {"m.jsonl": lines(listing)}


def letters(places):
    return ", ".join("ABCD"[place] for place in places)


def peaked(place, high=0.8, low=0.1):
    return [high if n == place else low for n in range(3)]


def batch(name_of, ids):
    body = lambda said: {"body": {"model": "m", "choices": [{"message": {"content": "ABC"[said]}}]}}  # noqa: E731
    return {
        "q.jsonl": lines(question | {"id": name} for question, name in zip(QUESTIONS, ids, strict=True)),
        "m.jsonl": lines(
            {"custom_id": name_of(n), "response": body(item[3])} for n, item in zip(ids, ITEMS, strict=True)
        ),
    }


def thousandfold(span):
    return [1000 * end for end in span]


FILES = {
    "decimal commas in replies": answered(LENGTH, (1000, "1.000"), (1.5, "1,5"), (1.25, "1,250"), (2, "2.000")),
    "decimal points in replies": answered(COUNT, (1, "1.000"), (3, "3.000"), (1250, "1,250"), (4, "2.000")),
    "decimal commas in references": answered(LENGTH, ("1.000", 1000), ("1,5", 1.5), ("2 000", 2000), ("3.000", 3)),
    "exponents": answered(LENGTH, ("1.500e+00", 1.5), (0.02, "2e-02"), ("１．５", 1.5), ("1e+03", 1)),
    "fractions": answered(SHARE, ("1/2", "0.5"), ("1/3", "0.33"), (0.75, "3/4"), ("1/4", "1/5")),
    "German": answered("Wie oft springt er?", ("dreimal", "3"), (2, "Zweimal."), ("vier", "vier"), (5, "sechs")),
    "moments": answered(WHEN, ("01:05", "At 65 seconds."), ("0:07", "00:07"), ("1:00:00", "3600"), ("0:09", "0:10")),
    "sentences": answered(
        "Does he greet her?",
        *[
            ("Yes, he waves.", "yes"),
            ("No, he leaves.", "No."),
            ("Yes. He nods.", "Yes, he does."),
            ("No - never", "Yes"),
        ],
    ),
    "sentences beside options": {
        "m.jsonl": rows(
            lambda a, b: {"options": ["Yes", "No"], "gt": "No, not it." if a else "Yes, it is.", "pred": "AB"[b > 0]}
        )
    },
    "lines without a header": {
        "test.txt": "".join(f"v{n} {a[0]} {a[1]}##he does step {n}\r\n" for n, (a, _) in enumerate(SPANS)),
        "m.jsonl": lines(grounding(lambda _, said: {"pred": said})),
    },
    "clock spans": {"m.jsonl": lines(grounding(lambda a, b: {"gt": [f"00:{end:02}" for end in a], "pred": b}))},
    "named milliseconds": {
        "m.jsonl": lines(
            grounding(
                lambda a, b: {"start_ms": 1000 * a[0], "end_ms": 1000 * a[1], "pred_start": b[0], "pred_end": b[1]}
            )
        )
    },
    "a column of milliseconds": {
        "m.jsonl": lines(grounding(lambda a, b: {"gt_ms": thousandfold(a), "pred": b, "response_ms": 80}))
    },
    "milliseconds with their unit": {
        "m.jsonl": lines(
            grounding(
                lambda a, b: {
                    "gt": "{}-{} ms".format(*thousandfold(a)),
                    "pred": "{}ms to {}ms".format(*thousandfold(b)),
                }
            )
        )
    },
    "replies in bare milliseconds": {"m.jsonl": lines(grounding(lambda a, b: {"gt": a, "pred": thousandfold(b)}))},
    "milliseconds beyond the duration": {
        "m.jsonl": lines(grounding(lambda a, b: {"gt": thousandfold(a), "duration": 30, "pred": thousandfold(b)}))
    },
    "positions from 0": several(lambda a, b: {"answer": a, "pred": letters(b)}),
    "positions from 1": several(lambda a, b: {"answer": ",".join(str(n + 1) for n in a), "pred": letters(b)}),
    "positions on both sides": several(lambda a, b: {"answer_idx": a, "pred": b}),
    "a mark for each option": several(lambda a, b: {"label": [int(n in a) for n in range(4)], "pred": letters(b)}),
    "a probability for each of several": several(
        lambda a, b: {"answer": letters(a), "probs": [0.2 + 0.6 * (n in b) for n in range(4)]}
    ),
    "probabilities": replies(lambda n: {"pred": peaked(n)}),
    "logits": replies(lambda n: {"logits": peaked(n, -0.5, -7.5)}),
    "printed by NumPy": replies(lambda n: {"pred": str(peaked(n)).replace(",", "")}),
    "probabilities by letter": replies(lambda n: {"prediction": dict(zip("ABC", peaked(n), strict=True))}),
    "probabilities by text": replies(lambda n: {"probs": dict(zip(OPTIONS, peaked(n), strict=True))}),
    "logits of numbered classes": {"m.jsonl": rows(lambda a, b: {"label": a, "logits": peaked(b, 2.5, -1.5)})},
    "the probability of yes": answered("Is it?", ("yes", 0.9), ("no", 0.2), ("no", 0.0), ("yes", 0.4)),
    "a score of 0 or 100": {
        "m.jsonl": rows(lambda a, b: {"gt": "a red one", "pred": "Red", "score": 100.0 * (a == b)})
    },
    "a key and an option": {
        "q.jsonl": lines(
            {"key": f"key{name}", "question": text, "answer_id": right}
            | {f"answer_choice_{n}": option for n, option in enumerate(OPTIONS)}
            for name, text, right, _ in ITEMS
        ),
        "test_res.jsonl": lines({"key": f"key{name}", "option": "ABC"[said]} for name, *_, said in ITEMS),
    },
    "a result beside ids": dict(
        zip(("q.jsonl", "results.jsonl"), replies(lambda n: {"result": "ABC"[n]}).values(), strict=True)
    ),
    "an answer beside a label": {"results.jsonl": rows(lambda a, b: {"options": OPTIONS, "label": a, "answer": b})},
    "an answer that explains": {
        "m.jsonl": rows(
            lambda a, b: {"options": OPTIONS, "answer": "It is <option>.", "ans": "ABC"[a], "pred": "ABC"[b]}
        )
    },
    "options that say correct or wrong": {
        "m.jsonl": rows(
            lambda a, b: {
                "choices": [{"choice": text, "answer": ("wrong", "correct")[n == a]} for n, text in enumerate(OPTIONS)],
                "pred": "ABC"[b],
            }
        )
    },
    "bare ends beside predicted spans": {
        "m.jsonl": lines(grounding(lambda a, b: {"time_start": a[0], "time_end": a[1], "pred": [[*b, 0.9]]}))
    },
    "a target and an a": {
        "output.jsonl": lines(grounding(lambda a, b: {"tgt": [a], "a": "In {} - {} seconds.".format(*b)}))
    },
    "a prefix": batch("request-{}".format, [17, 18, 30, 41]),
    "a prefix, a suffix and zeros": batch("gpt_4o_{:04}_run1".format, [17, 18, 30, 41]),
    "a prefix before words": batch("task-{}".format, ["vid_a", "vid_b", "vid_c", "vid_d"]),
    "ids that have the prefix": batch(str, ["request-1", "request-2", "request-3", "request-4"]),
    "a batch before its questions": dict(reversed(batch("request-{}".format, [17, 18, 30, 41]).items())),
}


@pytest.mark.parametrize("name", FILES)
def test_three_of_four_are_right(study_of, name):
    assert listed(study_of(FILES[name]), "verdict") == THREE_OF_FOUR


DOUBTS = {
    "decimals==comma": answered(COUNT, (1000, "1.000"), (3, "3"), (2500, "2.500"), (4, "4.000")),
    "decimals==point": answered(COUNT, ("1.000", 1), ("3.000", 3), (5, 5), ("4.000", 4000)),
    "spans==milliseconds": {"m.jsonl": lines(grounding(lambda a, b: {"gt": thousandfold(a), "pred": b}))},
    "spans==percent": {
        "m.jsonl": lines(grounding(lambda a, b: {"gt": a, "duration": 25, "pred": [4 * end for end in b]}))
    },
    "spans==frames": {"m.jsonl": lines(grounding(lambda a, b: {"gt": a, "fps": 30, "pred": [30 * end for end in b]}))},
    "response=ans": {
        "q.jsonl": lines(QUESTIONS),
        "submission.jsonl": lines(
            {"qid": name, "pred_relevant_windows": [[0, 5]], "ans": "ABC"[said]} for name, *_, said in ITEMS
        ),
    },
    "scores==lowest": replies(lambda n: {"pred": peaked(n, 0.5, 7.5)}),
    "scores==no_first": answered("Is it?", *[(word, [0.1, 0.9]) for word in ("yes", "yes", "yes", "no")]),
    "kind==multi_select": several(lambda a, b: {"answer_idx": a, "pred": letters(b)}, "What moves?"),
}


@pytest.mark.parametrize("flag", DOUBTS)
def test_a_file_in_doubt_is_asked_about_and_then_read_as_the_user_says(path, write, flag):
    files = [write(name, text) for name, text in DOUBTS[flag].items()]
    with pytest.raises(InDoubt, match=flag):
        import_files(path, files)
    import_files(path, files, mapping=dict([flag.split("=", 1)]))
    assert listed(path, "verdict") == THREE_OF_FOUR


def test_among_prose_only_a_sentence_that_adds_nothing_is_yes_or_no(study_of):
    pairs = [("Does he wave?", "Yes, he waves."), ("Is it a knife?", "No, it is a cup."), ("Why wave?", "To greet.")]
    path = study_of({"q.json": json.dumps([{"id": n, "question": q, "answer": a} for n, (q, a) in enumerate(pairs)])})
    assert [question.references for question in questions_of(path)] == [("Yes",), ("No, it is a cup.",), ("To greet.",)]


@pytest.mark.parametrize("cells", [{"answer": "Yes, he waves."}, {"answer": "Yes", "start_ms": 1500, "end_ms": 4000}])
def test_a_cleaned_file_keeps_its_own_spelling(study_of, cells, tmp_path):
    text = lines({"id": n, "question": "Does he wave?"} | cells for n in range(2))
    with Study(study_of({"q.jsonl": text})) as study:
        export(study, tmp_path / "cleaned.jsonl")
    assert (tmp_path / "cleaned.jsonl").read_text() == text
