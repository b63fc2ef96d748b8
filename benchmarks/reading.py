"""Measures how often the extraction rules agree with the verdicts that are recorded in a folder of result files."""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from cuelens.core.importing import import_files
from cuelens.core.study import Study


def compare(folder: Path) -> dict[str, Counter[str]]:
    """Counts for each run its answers with a recorded verdict, those that the rules agree on, and those unread."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "reading.cuelens"
        import_files(path, [folder])
        with Study(path) as study:
            pairs = list(zip(study.rows(verdicts="rules"), study.rows(verdicts="recorded"), strict=True))
    runs: dict[str, Counter[str]] = {}
    for ours, recorded in pairs:
        if ours["verdict"] != "unjudged" and recorded["verdict"] in ("right", "wrong"):
            runs.setdefault(ours["run"], Counter()).update(
                answers=1,
                agreed=int((ours["verdict"] == "right") == (recorded["verdict"] == "right")),
                unread=int(ours["extracted"] is None),
            )
    return runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    runs = compare(parser.parse_args().folder)
    if not runs:
        parser.error("no answer to a choice or label question there has a recorded verdict")
    print(f"{'run':<40} {'answers':>8} {'agreed':>8} {'share':>8} {'unread':>8}")
    for name, counts in [*sorted(runs.items()), ("total", sum(runs.values(), Counter[str]()))]:
        share = counts["agreed"] / counts["answers"]
        print(f"{name:<40} {counts['answers']:>8,} {counts['agreed']:>8,} {share:>8.2%} {counts['unread']:>8,}")


if __name__ == "__main__":
    main()
