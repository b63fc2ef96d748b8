"""Times Two runs, with all that it says about their differences, on made-up runs of 61,016 answers.

One pair has only replies. In the other, every prompt and every list of frames differs, and the clips are measured.
"""

import argparse
import json
import shutil
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from measuring import note, seconds_for

from cuelens.core.analysis.registry import analyse
from cuelens.core.importing import import_files
from cuelens.core.measuring import frame_times, job
from cuelens.core.measuring.protocol import MeasureTools
from cuelens.core.study import Study
from cuelens.core.workers.process import WorkerPool
from cuelens.core.workers.progress import ProgressReporter
from cuelens.resources import __file__ as resources_file

VIDEOS = 600


def write_study(folder: Path, size: int) -> Path:
    def write(name: str, rows: Iterable[dict[str, Any]]) -> Path:
        (folder / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return folder / name

    def answer(number: int, shift: int, is_detailed: bool) -> dict[str, Any]:
        row = {"id": f"q{number}", "response": "ABCD"[number * shift % 7 % 4]}
        options = [f"{letter}. with hand {(at + shift) % 4}" for at, letter in enumerate("ABCD")]
        subtitles = ["Subtitles:", f"Now take part {number}. " * 10] if shift > 1 else []
        prompt = "\n".join([*subtitles, f"What happens in part {number}?", *options, "Answer with the letter."])
        frames = [number % 5 + at * 12 // shift for at in range(8 * shift)]
        return row | {"prompt": prompt, "frames": frames, "temperature": shift} if is_detailed else row

    clip = min((Path(resources_file).parent / "demo" / "clips").glob("*.mp4"), key=lambda path: path.stat().st_size)
    for number in range(VIDEOS):
        shutil.copyfile(clip, folder / f"v{number}.mp4")
    questions = (
        {"id": f"q{number}", "video": f"v{number % VIDEOS}.mp4", "question": f"What happens in part {number}?"}
        | {
            "choices": [f"with hand {at}" for at in range(4)],
            "answer": "A",
            "start": number % 3,
            "end": number % 3 + 0.3,
        }
        for number in range(size)
    )
    files = [write("questions.jsonl", questions)]
    for name, shift in (("bare-a", 1), ("bare-b", 2), ("detailed-a", 1), ("detailed-b", 2)):
        files.append(write(f"{name}.jsonl", (answer(number, shift, "detailed" in name) for number in range(size))))
    import_files(path := folder / "pairs.cuelens", files)
    with Study(path) as study, WorkerPool() as workers:
        list(job.measure(study, [frame_times.MEASURE], None, MeasureTools(workers, ProgressReporter())))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=61_016)
    steps: dict[str, Callable[[Study], object]] = {
        "two runs with only replies": partial(analyse, view="pair", runs=["bare-a", "bare-b"]),
        "two runs whose prompts and frames all differ": partial(
            analyse, view="pair", runs=["detailed-a", "detailed-b"]
        ),
        "frames_in_interval of one run": lambda study: study.catalog.frames_in_interval(study.catalog.runs[-1]),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = write_study(Path(folder), parser.parse_args().questions)
        for step, work in steps.items():
            with Study(path) as study:
                note(step, seconds_for(partial(work, study)))


if __name__ == "__main__":
    main()
