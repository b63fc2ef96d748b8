"""Writes made-up question and result files for the benchmarks, of any size and in the usual shapes."""

import csv
import json
import random
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

Row = dict[str, Any]

REPLIES = {
    "short": ["{letter}", "{letter}.", "The answer is {letter}."],
    "letter": ["{letter}"],
    "phrased": ["The correct answer is ({letter}).", "I think it is **{letter}**.", "Option {letter}"],
    "option": ["{text}", "{letter}. {text}"],
    "sentence": ["At {time} s the person reaches for the cup, so the answer is {letter}."],
    "prose": ["At {time} s the person reaches for the cup. It is lifted {text}."],
    "long": ["{thoughts}So the answer is {letter}.", "{thoughts}It is lifted {text}."],
}
_LONG_REPLY = 50_000  # characters
_THOUGHTS = (
    "In frame {} the person reaches for the cup, but it is not clear which hand is closer to it.",
    "At first the left arm appears to move, and then it rests on the table for {} frames.",
    "Looking at the question again, I need to decide whether step {} shows the right moment.",
    "The camera does not move, so the change at second {} must come from the person's **own** motion.",
    "One option is that the cup’s handle is hidden, as it was in frame {}.\n",
)


class Shape(NamedTuple):
    """The format of the files, and what their rows hold."""

    ending: str = "jsonl"  # or json, or csv
    replies: str = "short"  # one of REPLIES
    columns: tuple[str, ...] = ("correct",)  # also: model, explanation, frames, latency, question
    one_file: bool = False  # for all runs, which needs the column model
    shuffled: bool = False
    harness: str = ""  # lmms-eval or vlmevalkit, whose logs hold the questions too


_USUAL = Shape()


def write_files(folder: Path, questions: int, runs: int, shape: Shape = _USUAL) -> None:
    generator = random.Random(0)
    question_rows = [_question(number, generator.choice("ABCD")) for number in range(questions)]
    answers = {f"run-{run:02}": _answers(f"run-{run:02}", question_rows, shape, generator) for run in range(runs)}
    if not shape.harness:
        _write(folder / f"questions.{shape.ending}", question_rows)
    for name, rows in ({"runs": chain(*answers.values())} if shape.one_file else answers).items():
        task = {"lmms-eval": "_samples_hands", "vlmevalkit": "_MMStar"}.get(shape.harness, "")
        _write(folder / f"{name}{task}.{shape.ending}", rows)


def _question(number: int, reference: str) -> Row:
    options = {letter: f"with hand {letter.lower()}{number % 500}" for letter in "ABCD"}
    row = {"id": f"q{number}", "video": f"v{number // 2}.mp4", "task": f"task {number % 12}"}
    return row | {"question": f"What does the person do in part {number}?", "answer": reference} | options


def _answers(run: str, question_rows: list[Row], shape: Shape, generator: random.Random) -> Iterator[Row]:
    numbered = list(enumerate(question_rows))
    if shape.shuffled:
        generator.shuffle(numbered)
    for number, question in numbered:
        letter = question["answer"] if generator.random() < 0.3 else generator.choice("ABCD")
        time = f"{number}.{run[4:]}"
        thoughts = _thoughts(generator) if shape.replies == "long" else ""
        template = generator.choice(REPLIES[shape.replies])
        response = template.format(letter=letter, text=question[letter], time=time, thoughts=thoughts)
        is_right = letter == question["answer"]
        if shape.harness:
            yield _logged(shape.harness, number, question, response, letter)
            continue
        cells = {
            "model": run,
            "correct": is_right,
            "explanation": f"The reply at {time} s gives {letter}, and the reference is {question['answer']}.",
            "frames": list(range(0, 8 * (step := 5 + number % 300), step)),
            "latency": float(time),
        }
        row = dict(question) if "question" in shape.columns else {"id": question["id"]}
        yield row | {"response": response} | {name: cells[name] for name in shape.columns if name in cells}


def _thoughts(generator: random.Random) -> str:
    """Returns what a model says that thinks aloud at great length."""
    sentences = generator.choices(_THOUGHTS, k=_LONG_REPLY * len(_THOUGHTS) // len("".join(_THOUGHTS)))
    first = generator.randrange(100)
    return " ".join(map(str.format, sentences, range(first, first + len(sentences)))) + " "


def _logged(harness: str, number: int, question: Row, response: str, letter: str) -> Row:
    """Returns an answer as this harness logs it."""
    reference = question["answer"]
    if harness == "vlmevalkit":
        quoted = {name: question[name] for name in ("video", "question", "answer", *"ABCD")}
        return {
            "index": number,
            **quoted,
            "category": question["task"],
            "prediction": response,
            "hit": int(letter == reference),
        }
    prompt = "\n".join([question["question"], *(f"{key}. {question[key]}" for key in "ABCD")])
    score = {"question_id": question["id"], "videoID": question["video"], "task_category": question["task"]}
    score |= {"pred_answer": letter, "answer": reference}
    sample = {"doc_id": number, "target": reference, "filtered_resps": [response], "input": prompt}
    return sample | {"videomme_perception_score": score}


def _write(path: Path, rows: Iterable[Row]) -> None:
    with path.open("w", newline="") as file:
        if path.suffix == ".json":
            json.dump(list(rows), file, indent=1)
        elif path.suffix == ".jsonl":
            file.writelines(json.dumps(row) + "\n" for row in rows)
        else:
            remaining = iter(rows)
            writer = csv.DictWriter(file, first := next(remaining))
            writer.writeheader()
            writer.writerows(chain([first], remaining))
