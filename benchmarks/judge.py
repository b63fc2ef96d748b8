"""Measures how often a judge agrees with people, on a table of id, question, references, response and verdicts."""

import argparse
import tempfile
import time
from pathlib import Path

from cuelens.core.analysis import analyse
from cuelens.core.importing import import_files
from cuelens.core.inference.judging import judge_all
from cuelens.core.inference.model import Model
from cuelens.core.inference.runner import ModelRunner
from cuelens.core.study import Study
from cuelens.core.workers.progress import ProgressReporter


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--people", default="people", help="the column of people's verdicts")
    parser.add_argument("--model", default="", help="the judge, if not the default")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ModelRunner() as runner:
        path = Path(scratch, "judged.cuelens")
        import_files(path, [arguments.table], mapping={"correct": arguments.people})
        with Study(path) as study:
            started = time.perf_counter()
            rows = range(1, study.catalog.size + 1)
            count = len(list(judge_all(study, runner, Model(arguments.model), rows, ProgressReporter())))
            seconds = time.perf_counter() - started
            (entry,) = analyse(study, "sources", sources=("recorded", "judge"))["sources"]
    print(f"{count} answers in {seconds:.0f} s. It agrees with people on {entry['agreement_of_all']:.1%}.")
    print(f"No verdict on {entry['judged_by_one']}; kappa {entry['kappa']:.2f}; people by judge {entry['table']}.")


if __name__ == "__main__":
    main()
