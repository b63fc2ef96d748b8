"""Seeded properties of the table parsers: what is written is read back, and damage never passes as a crash."""

import csv
import io
import json
import random
import string

import pytest

from cuelens.core.errors import CueLensError
from cuelens.core.formats import detect
from cuelens.core.formats.benchmarks import prompts
from cuelens.core.formats.tables import cells
from cuelens.core.importing import import_files
from cuelens.core.json_files import parse_documents
from cuelens.core.text import parse_time
from tests.core.formats import test_benchmark_formats as benchmarks
from tests.core.formats import test_harness_formats as harnesses
from tests.support.reading import lines

WORDS = ["left", "None", "n/a", "007", "1_162", "1,5", "café", "a;b", 'say "hi"', "it's", "x\ty", "[1]", "{z}", "1e3"]
SEEDS = range(25)


def phrase(chance, words=WORDS):
    return " ".join(chance.choices(words, k=chance.randint(1, 4)))


@pytest.mark.parametrize("seed", SEEDS)
def test_any_cells_survive_any_dialect(write, seed):
    chance = random.Random(seed)
    rows = [[f"{n:03}", phrase(chance, [*WORDS, "two\nlines", "手"])] for n in range(chance.randint(1, 12))]
    text = io.StringIO()
    options = {"delimiter": chance.choice(",;\t|"), "lineterminator": chance.choice(["\n", "\r\n"])}
    writer = csv.writer(text, quoting=chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), **options)
    writer.writerows(
        [*[["Results of May"], []] * chance.randint(0, 1), chance.choice([["id", "response"], [" ID", "Response "]])]
    )
    for row in rows:
        writer.writerows([row, *[[]] * chance.randint(0, 1)])
    (contents,) = detect.read(write("a.csv", text.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))))
    assert [[row.about.id, row.reply.response] for row in contents.answers] == rows


@pytest.mark.parametrize("seed", SEEDS)
def test_json_lines_cut_anywhere_give_their_whole_lines(tmp_path, seed):
    chance = random.Random(seed)
    rows = [{"a": phrase(chance), "b": [chance.random() * 1e-7, None, True], "c": {"d": -n}} for n in range(3)]
    text = lines(rows)
    for end in range(text.index("\n"), len(text)):
        notes = []
        parsed = [value for _, value in parse_documents(tmp_path / "a.jsonl", text[:end], notes)]
        assert parsed == rows[: text[: end + 1].count("\n")]
        assert bool(notes) == ("\n" not in text[end - 1 : end + 1])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_question_and_its_options_come_back_out_of_a_prompt(seed):
    chance = random.Random(seed)
    question, texts = f"Does {phrase(chance)} move?", [phrase(chance) for _ in range(chance.randint(2, 6))]
    mark = chance.choice(["{}. ", "({}) ", "{}) ", "{}: "])
    parts = [
        chance.choice(["", "<video>\n", "Select the best answer to the following question.\n", "Question: "])
        + question,
        *chance.choice([[], ["Options:"]]),
        *(mark.format(letter) + text for letter, text in zip(string.ascii_uppercase, texts, strict=False)),
        *chance.choice([[], ["The best answer is:"], ["Only give the best option."]]),
    ]
    text, options = prompts.split("\n".join(parts))
    assert (text, [option.text for option in options]) == (question, texts)


@pytest.mark.parametrize("seed", SEEDS)
def test_options_times_and_intervals_read_the_same_in_every_spelling(seed):
    chance = random.Random(seed)
    texts = [phrase(chance) for _ in range(chance.randint(2, 6))]
    for spelt in (texts, json.dumps(texts), repr(texts), f"[{' '.join(map(repr, texts))}]", " | ".join(texts)):
        assert [option.text for option in cells.parse_choices(spelt)] == texts
    total = chance.randrange(10**7)
    minutes, (seconds, thousandths) = total // 60_000, divmod(total % 60_000, 1000)
    for spelt in (
        f"{total / 1000}",
        f"{minutes}:{seconds:02}.{thousandths:03}",
        f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02},{thousandths:03}",
    ):
        assert parse_time(spelt) == pytest.approx(total / 1000)
        for shape in ("(0, {})", "[0; {}]", "0-{}", "0:00 to {}"):
            assert cells.parse_interval(shape.format(spelt)) == pytest.approx((0, total / 1000))


FILES = {
    "mime.csv": benchmarks.mime_results("A rope,p,True,Same", "A bat,p,False,No", ",,,", judged=True),
    "Human_Count.jsonl": benchmarks.task_file((1, "Walkers", "A"), (2, "Sitters", "B")),
    "fold0_response.json": benchmarks.fold((1, "B", "A"), (2, "B", "A")),
    "juiced.jsonl": lines([{"videos": ["talk.mp4"], "__dj__meta__": benchmarks.META}]),
    "clips.csv": benchmarks.CLIPS,
    "sarcasm.json": json.dumps({"1_6": {"utterance": "Oh.", "speaker": "A", "context": ["Hm."], "sarcasm": True}}),
    "meld.csv": "Utterance,Speaker,Emotion,Dialogue_ID,Utterance_ID\nHi.,Ana,joy,0,0\nHo.,Ben,fear,0,1\n",
    "annomi.csv": "transcript_id,utterance_id,interlocutor,utterance_text,annotator_id,client_talk_type\n"
    "1,0,client,Hm,3,change\n",
    "plain.json": json.dumps(
        [{"id": 1, "question": "Q", "choices": ["l", "r"], "answer": "A", "response": "A", "correct": 1}]
    ),
    "Big_MVBench_score.tsv": harnesses.KIT.format("\tscore", "\t1", "\t0", "\t-1"),
    "inspect.json": json.dumps(harnesses.HEADER | {"samples": harnesses.SAMPLES}),
    **benchmarks.MMLA_QUESTIONS,
    **benchmarks.MMLA_RESULTS,
    **{f"{generation}/{name}": text for generation, (name, text) in harnesses.GENERATIONS.items()},
}
ODD_VALUES = [None, True, -1, 1e400, 10**30, "", "x", "\ud800", "\0", [], [[]], [None], {}, {"A": {}}, "9" * 5000]


def with_odd_value(value, chance):
    if not (isinstance(value, dict | list) and value) or chance.random() < 0.15:
        return chance.choice(ODD_VALUES)
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = with_odd_value(value[key], chance)
    return value


def damaged(name, text, chance):
    if ".json" in name and chance.random() < 0.7:
        rows = [json.loads(line) for line in text.splitlines()]
        return lines([*rows[:-1], with_odd_value(rows[-1], chance)])
    index = chance.randrange(len(text))
    odd = chance.choice(["", '"', ",", "\t", "\n", "\0", "-", "9" * 5000, "²", "inf", "["])
    return text[:index] + odd + text[index + chance.choice([0, 1, 5, len(text)]) :]


@pytest.mark.slow
@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_imported_or_refused_by_name(write, tmp_path, name):
    assert import_files(tmp_path / "whole.cuelens", [write(name, FILES[name])]).files[0].rows
    chance = random.Random(name)
    for attempt in range(40):
        file, study = write(name, damaged(name, FILES[name], chance)), tmp_path / f"{attempt}.cuelens"
        try:
            import_files(study, [file])
        except CueLensError as error:
            assert file.name in str(error) and not study.exists()
