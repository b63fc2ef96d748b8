"""Times `to_pandas()` on a made-up study of 61,016 questions and 37 runs, beside pandas reading the same from Parquet.

Each of our times is that of a new connection, which has read nothing yet.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
from made_up import REPLIES, Shape, write_files
from measuring import note, seconds_for, within

import cuelens

TARGET, ROUNDS = 3, 3


def frame_of(path: Path, where: str = "") -> pd.DataFrame:
    with cuelens.open(path) as study:
        return study.to_pandas(where)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path, nargs="?", help="one that large_study.py kept, in place of a new one")
    parser.add_argument("--questions", type=int, default=61_016)
    parser.add_argument("--runs", type=int, default=37)
    parser.add_argument("--replies", choices=REPLIES, default="short")
    parser.add_argument("--columns", nargs="*", default=["correct"], help="also latency, frames or explanation")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        path, parquet = arguments.study or folder / "large.cuelens", folder / "answers.parquet"
        if not arguments.study:
            shape = Shape(replies=arguments.replies, columns=tuple(arguments.columns))
            write_files(folder, arguments.questions, arguments.runs, shape)
            with cuelens.open(path) as study:
                study.import_files(sorted(folder.glob("*.jsonl")))
        frame = frame_of(path)
        frame.to_parquet(parquet)
        flat = [name for name in frame if frame[name].dtype != object]
        print(f"{len(frame):,} answers, {len(frame.columns)} columns, of which {len(flat)} hold no lists")
        del frame
        works = (
            lambda: frame_of(path),
            lambda: pd.read_parquet(parquet),
            lambda: pd.read_parquet(parquet, columns=flat),
        )
        ours, whole, without_lists = map(min, zip(*(list(map(seconds_for, works)) for _ in range(ROUNDS)), strict=True))
        within("to_pandas()", ours, whole, TARGET)
        note("  Parquet without the columns of lists", without_lists)
        note("One task of twelve", seconds_for(lambda: frame_of(path, 'task:"task 3"')))


if __name__ == "__main__":
    main()
