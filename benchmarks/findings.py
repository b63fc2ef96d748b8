"""Measures how often findings are invented in simulated noise, and how often a planted weakness is recovered.

Each design is one imported study, and each simulated study is a new run in it, which goes through the whole analysis.
"""

import argparse
import csv
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from measuring import verdict
from numpy.random import Generator
from numpy.typing import NDArray

from cuelens.core.analysis import analyse
from cuelens.core.importing import import_files
from cuelens.core.query.language import select
from cuelens.core.study import Study

Numbers = NDArray[np.float64]

QUESTIONS, DROP, RECOVERED = 1500, 0.3, 0.8
_OPENINGS = ("How many times does", "Why does", "In which direction does", "When does", "How fast does", "Does")
_PEOPLE = ("the man", "the woman", "the child", "the dancer", "the cook", "the player", "the dog", "the driver")
_ACTIONS = ("jump", "wave", "turn", "sit down", "point", "nod", "run", "clap", "lean", "kneel", "smile", "spin")
_PLACES = [f"{side} the {thing}" for side in ("near", "on") for thing in "door table stage car bench".split()]  # noqa: SIM905


class Design(NamedTuple):
    """One kind of simulated study."""

    name: str
    clips: int
    is_uneven: bool = False  # whether some clips have far more questions than others
    correlation: float = 0.0  # between two questions of a clip
    accuracy: float = 0.6
    by_task: bool = False  # whether the questions of a clip go together only within a task, and not across tasks


DESIGNS = (
    Design("a clip for each question", QUESTIONS),
    Design("300 clips, correlation 0.1", 300, correlation=0.1),
    Design("300 uneven clips, correlation 0.3", 300, True, 0.3),
    Design("300 clips, 95% right, correlation 0.2", 300, False, 0.2, 0.95),
    Design("30 uneven clips, correlation 0.3", 30, True, 0.3, 0.75),
    Design("30 clips, correlation 0.5 within a task", 30, False, 0.5, 0.6, True),
    Design("8 clips, correlation 0.3", 8, False, 0.3),
)
# Each selects about 100 questions.
PLANTED = {
    "a field of the question": "topic:t3",
    "a field of the clip": "scene:s3",
    "a range of a number": "motion:>0.933",
    "a word": "asks:kneel",
    "a pair of fields": "task:task1 level:2",
}


class Simulation:
    """The questions of one design, for which it draws runs."""

    def __init__(self, design: Design, random: Generator) -> None:
        self.design, self._random = design, random
        sizes = random.lognormal(0, 1, design.clips) if design.is_uneven else np.ones(design.clips)
        self._clips = np.searchsorted(np.cumsum(sizes / sizes.sum()), (np.arange(QUESTIONS) + 0.5) / QUESTIONS)
        self._tasks, self._references = random.integers(5, size=QUESTIONS), random.integers(4, size=QUESTIONS)

    def questions(self) -> Iterator[dict[str, Any]]:
        random, clips = self._random, self.design.clips
        scenes, cameras, motions = random.permutation(clips) % 15, random.integers(3, size=clips), random.random(clips)
        for number, clip in enumerate(self._clips):
            words = " ".join(random.choice(part) for part in (_OPENINGS, _PEOPLE, _ACTIONS, _PLACES))
            options = random.permutation(6)[:4] if words.startswith("How many") else ("left", "right", "up", "down")
            yield {
                "id": f"q{number}",
                "video": f"v{clip}.mp4",
                "question": f"{words}?",
                **dict(zip("ABCD", random.permutation(options), strict=True)),
                "answer": "ABCD"[self._references[number]],
                "task": f"task{self._tasks[number]}",
                "topic": f"t{random.integers(15)}",
                "level": random.integers(3),
                "scene": f"s{scenes[clip]}",
                "camera": f"c{cameras[clip]}",
                "motion": round(motions[clip], 4),
            }

    def run(self, name: str, drop: Numbers | float = 0.0) -> Iterator[dict[str, Any]]:
        """Draws a run's answers. Its accuracy on each question is lower by `drop` on average."""
        random, design = self._random, self.design
        clusters = self._clips * 5 + self._tasks if design.by_task else self._clips
        chances = np.full(QUESTIONS, design.accuracy)
        if design.correlation:
            concentration = 1 / design.correlation - 1
            shapes = design.accuracy * concentration, (1 - design.accuracy) * concentration
            chances = random.beta(*shapes, clusters.max() + 1)[clusters]
        is_right = random.random(QUESTIONS) < chances * (1 - drop / design.accuracy)
        chosen = (self._references + np.where(is_right, 0, random.integers(1, 4, QUESTIONS))) % 4
        for number, option in enumerate(chosen):
            yield {"id": f"q{number}", "model": name, "response": "ABCD"[option]}


@contextmanager
def study_of(simulation: Simulation) -> Iterator[tuple[Path, Callable[[str, Sequence[dict[str, Any]]], None]]]:
    """Yields the path of a study with the simulation's questions, and a function that imports more rows into it."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "simulated.cuelens")

        def add(name: str, rows: Sequence[dict[str, Any]]) -> None:
            with Path(folder, name).open("w", newline="") as file:
                writer = csv.DictWriter(file, rows[0])
                writer.writeheader()
                writer.writerows(rows)
            import_files(path, [Path(folder, name)])

        add("questions.csv", list(simulation.questions()))
        yield path, add


def false_findings(simulation: Simulation, studies: int) -> None:
    with study_of(simulation) as (path, add):
        names = [f"run{number:04}" for number in range(studies)]
        add("runs.csv", [row for name in names for row in simulation.run(name)])
        with Study(path) as study:
            for label, pairs in (("one run", zip(names)), ("two runs", zip(names, np.roll(names, 1), strict=True))):
                found = sum(bool(analyse(study, "findings", runs=runs)["findings"]) for runs in pairs)
                step = f"{simulation.design.name}, {label}"
                verdict(step, f"something found in {found} of {studies}", found <= 0.05 * studies)


def recovery(simulation: Simulation, studies: int) -> None:
    """A weakness counts as recovered if a finding has at least half of their union in common with it."""
    with study_of(simulation) as (path, add):
        with Study(path) as study:
            planted = {label: select(study.catalog, query) for label, query in PLANTED.items()}
        drops = {label: np.where(np.isin(np.arange(QUESTIONS) + 1, rows), DROP, 0) for label, rows in planted.items()}
        names = {label: [f"{label} {number:04}" for number in range(studies)] for label in PLANTED}
        add(
            "runs.csv",
            [row for label in PLANTED for name in names[label] for row in simulation.run(name, drops[label])],
        )
        with Study(path) as study:
            for label, rows in planted.items():
                hits = listed = 0
                for name in names[label]:
                    findings = analyse(study, "findings", runs=[name])["findings"]
                    found = [select(study.catalog, finding["query"]) for finding in findings]
                    hits += any(2 * len(np.intersect1d(rows, part)) >= len(np.union1d(rows, part)) for part in found)
                    listed += len(findings)
                figure = f"{hits} of {studies} recovered on {len(rows)} questions; {listed / studies:.2f} findings each"
                verdict(f"{simulation.design.name}, {label}", figure, hits >= RECOVERED * studies)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--null", type=int, default=200, help="how many null studies of each design")
    parser.add_argument("--planted", type=int, default=100, help="how many studies of each planted weakness")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    random = np.random.default_rng(arguments.seed)
    for design in DESIGNS if arguments.null else ():
        false_findings(Simulation(design, random), arguments.null)
    for design in DESIGNS[:3] if arguments.planted else ():
        recovery(Simulation(design, random), arguments.planted)


if __name__ == "__main__":
    main()
