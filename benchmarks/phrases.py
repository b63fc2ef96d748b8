"""Checks by simulation how often Phrases reports a false phrase and finds a planted one, and times `reply:`.

Each made-up study is imported and analysed as a user's would be. Its clips differ in size and in difficulty, and each
has words of its own, which must not be taken for a habit.
"""

import argparse
import csv
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from measuring import note, seconds_for, verdict
from scipy.special import expit, logit

from cuelens.core.analysis import analyse
from cuelens.core.importing import import_files
from cuelens.core.query.language import select
from cuelens.core.study import Study

RUNS = ("first", "second", "third")
VIEWS = {"one run": ("first",), "two runs": ("first", "second"), "each model": ()}
COLUMNS = ("id", "video", "task", "question", "answer", "model", "response", "correct")
PLANTED = "faint outline"
WORDS = np.array([f"{a}{b}{c}{d}" for a in "bdgkmpt" for b in "aiou" for c in "lnrvz" for d in "aiou"])
FREQUENCIES = 1 / np.arange(5, len(WORDS) + 5) / (1 / np.arange(5, len(WORDS) + 5)).sum()


@contextmanager
def simulated(seed: int, *, longer: float = 1.0, planted: tuple[float, float] = (0, 0)) -> Iterator[Study]:
    """Yields a study of three runs that write alike.

    Wrong replies are `longer` times as long. `planted` has the shares of the first run's wrong and right replies that
    get one more phrase.
    """
    random = np.random.default_rng(seed)
    is_plain = longer == 1 and not any(planted)
    size = int(random.choice([200, 600, 1500])) if is_plain else 1500
    accuracy = random.choice([0.05, 0.2, 0.5, 0.8, 0.95]) if is_plain else 0.6
    clips = np.repeat(np.arange(size), random.geometric(1 / random.choice([1, 3, 10]), size))[:size]
    difficulty = random.normal(0, random.choice([0.5, 1, 2]), size)
    # In half of the studies, a clip's questions of one task are nearly one question, in their words and their outcome.
    tasks = random.integers(3, size=size)
    groups, alike = 3 * clips + tasks, random.choice([0, 3]) if is_plain else 0
    rows = []
    topics = random.choice(WORDS, (3 * size, 4))  # what every run says of a clip, or of such a group
    for run in RUNS:
        quirks = random.choice(WORDS[:100], (size, 2))  # what only this run says: of a clip, or for one run at random
        ease = (difficulty + random.normal(0, 0.7, size))[clips] + random.normal(0, alike, 3 * size)[groups]
        is_right = random.random(size) < expit(logit(accuracy) + ease)
        lengths = random.poisson(np.where(is_right, 10, 10 * longer))
        filler = np.split(random.choice(WORDS, lengths.sum(), p=FREQUENCIES), np.cumsum(lengths))
        for number, clip in enumerate(clips):
            words = [
                *topics[groups[number] if alike else clip][random.random(4) < 0.8],
                *filler[number],
                *quirks[number if run == "second" else clip],
            ]
            if run == "first" and random.random() < planted[int(is_right[number])]:
                words.insert(int(random.integers(len(words))), PLANTED)
            reply = f"Looking closely, {' '.join(words)}."
            rows.append([number, f"{clip}.mp4", tasks[number], "What happens?", "a fall", run, reply, is_right[number]])
    with tempfile.TemporaryDirectory() as folder:
        with (table := Path(folder, "answers.csv")).open("w", newline="") as file:
            csv.writer(file).writerows([COLUMNS, *rows])
        import_files(path := Path(folder, "simulated.cuelens"), [table])
        with Study(path) as study:
            yield study


def phrases_in(study: Study, view: str) -> list[str]:
    return [entry["phrase"] for entry in analyse(study, "phrases", runs=VIEWS[view])["phrases"]]


def false_phrases(studies: int, first_seed: int) -> None:
    found: Counter[str] = Counter()
    for seed in range(first_seed, first_seed + studies):
        with simulated(seed) as study:
            found.update(view for view in VIEWS if phrases_in(study, view))
    for view in VIEWS:
        verdict(f"Null studies with any phrase: {view}", f"{found[view]} of {studies}", found[view] <= 0.05 * studies)


def length_alone(studies: int, first_seed: int) -> None:
    found = 0
    for seed in range(first_seed, first_seed + studies):
        with simulated(seed, longer=(1.5, 3, 6)[seed % 3]) as study:
            found += bool(phrases_in(study, "one run"))
    verdict("Studies with any phrase, where wrong replies are longer", f"{found} of {studies}", found <= 0.05 * studies)


def planted_phrases(studies: int, first_seed: int) -> None:
    for view, shares in (("one run", (0.15, 0.05)), ("one run", (0.25, 0.05)), ("two runs", (0.1, 0.1))):
        found = 0
        for seed in range(first_seed, first_seed + studies):
            with simulated(seed, planted=shares) as study:
                found += phrases_in(study, view)[:1] == [PLANTED]
        step = f"Planted in {shares[0]:.0%} of wrong and {shares[1]:.0%} of right: {view}"
        print(f"{step:58}listed first in {found} of {studies}", flush=True)


def timings(path: Path) -> None:
    with Study(path) as study:
        run = study.catalog.runs[0].name
        for query in ('reply:"still image"', 'reply:"the answer"', f"reply:{run}=is", "reason:reference"):
            note(f"Filter: {query}", seconds_for(partial(select, study.catalog, query)))
            note("  again", seconds_for(partial(select, study.catalog, query)))
        for count, view in enumerate(("each model", "one run", "two runs")):
            runs = [run.name for run in study.catalog.runs[:count]]
            note(f"Phrases: {view}", seconds_for(partial(analyse, study, "phrases", runs=runs)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path, nargs="?", help="a large study to time, as large_study.py keeps")
    parser.add_argument("--studies", type=int, default=200, help="how many null studies to simulate")
    parser.add_argument("--seed", type=int, default=5000, help="that of the first study")
    arguments = parser.parse_args()
    if arguments.studies:
        false_phrases(arguments.studies, arguments.seed)
        length_alone(arguments.studies // 4, arguments.seed)
        planted_phrases(arguments.studies // 10, arguments.seed)
    if arguments.study:
        timings(arguments.study)


if __name__ == "__main__":
    main()
