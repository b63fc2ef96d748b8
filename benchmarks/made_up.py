"""Made-up question and result files, of any size."""

import json
import random
from pathlib import Path


def write_files(folder: Path, questions: int, runs: int) -> None:
    chance = random.Random(0)
    references = [chance.choice("ABCD") for _ in range(questions)]
    with (folder / "questions.jsonl").open("w") as file:
        for number, reference in enumerate(references):
            options = {letter: f"with hand {letter.lower()}{number % 500}" for letter in "ABCD"}
            question = f"What does the person do in part {number}?"
            row = {"id": f"q{number}", "video": f"v{number // 2}.mp4", "task": f"task {number % 12}"}
            print(json.dumps(row | {"question": question, "answer": reference} | options), file=file)
    for run in range(runs):
        with (folder / f"run-{run:02}.jsonl").open("w") as file:
            for number, reference in enumerate(references):
                said = reference if chance.random() < 0.3 else chance.choice("ABCD")
                response = chance.choice(["{}", "{}.", "The answer is {}."]).format(said)
                print(
                    json.dumps({"id": f"q{number}", "response": response, "correct": said == reference}),
                    file=file,
                )
