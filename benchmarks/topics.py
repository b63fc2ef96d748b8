"""Measures how well question topics recover the tasks that a benchmark's authors gave, and how long they take.

Give it tables with the columns `question` and `task`, or anything else that CueLens imports with tasks. Without any,
it times 61,016 made-up questions.
"""

import argparse
import itertools
import random
import resource
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from measuring import finish
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_mutual_info_score

from cuelens.core.embedding.client import embed_sentences, sentence_model_for
from cuelens.core.importing import import_files
from cuelens.core.measuring.protocol import MeasureTools
from cuelens.core.measuring.topics.measure import topics_of
from cuelens.core.study import Study
from cuelens.core.workers.process import WorkerPool
from cuelens.core.workers.progress import ProgressReporter

_LARGE_STUDY = 61_016


def agreement(tasks: list[str], groups: list[str]) -> str:
    pairs = Counter(zip(groups, tasks, strict=True))
    commonest = {group: count for (group, _), count in reversed(pairs.most_common())}
    purity = sum(commonest.values()) / len(tasks)
    return f"AMI {adjusted_mutual_info_score(tasks, groups):.2f}, {purity:.0%} in their group's commonest task"


def compare_with_tasks(source: Path, tools: MeasureTools, show: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        import_files(Path(scratch, "study.cuelens"), [source])
        with Study(Path(scratch, "study.cuelens")) as study:
            columns = (study.catalog.column(name) for name in ("question", "task"))
            texts, tasks = ([column.values[code] for code in column.codes] for column in columns)
    started = time.perf_counter()
    topics = [topic or "" for topic in finish(topics_of(texts, tools))]
    seconds, count = time.perf_counter() - started, len(set(topics))
    vectors = finish(embed_sentences(texts, sentence_model_for(texts), *tools))
    plain = KMeans(count, n_init=3, random_state=0).fit_predict(vectors)
    print(f"{source.name}: {len(texts):,} questions of {len(set(tasks))} tasks, {count} topics, {seconds:.0f} s")
    print(f"  Topics: {agreement(tasks, topics)}")
    print(f"  As many groups by k-means on the whole questions: {agreement(tasks, plain.astype(str).tolist())}")
    for topic, size in Counter(topics).most_common() if show else ():
        print(f"  {size:6} {topic}")


def time_large_study(tools: MeasureTools) -> None:
    openings = ["Why does", "How often does", "Where does", "When does", "How quickly does", "With which hand does"]
    verbs = "raise lower push pull drop lift turn touch open close shake hide throw catch move use follow leave".split()  # noqa: SIM905
    events = [f"{word} they {verb} it" for word in ("before", "after", "while", "if") for verb in verbs]
    parts = list(itertools.product(openings, verbs, events, ["at first", "again", "later", "slowly", "now", "twice"]))
    chosen = random.Random(0).choices(parts, k=_LARGE_STUDY)
    texts = [
        f"{opening} the man {verb} box {n} {event} {when}?" for n, (opening, verb, event, when) in enumerate(chosen)
    ]
    work, times = topics_of(texts, tools), [time.perf_counter()]
    times += [time.perf_counter() for _ in work] + [time.perf_counter()]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{len(texts):,} different questions: {times[-1] - times[0]:.0f} s, and {peak:.0f} MB beside the model's")
    print(f"The longest step that cannot be interrupted took {np.diff(times[2:]).max():.1f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", type=Path)
    parser.add_argument("--show", action="store_true", help="list the topics")
    arguments = parser.parse_args()
    with WorkerPool() as workers:
        tools = MeasureTools(workers, ProgressReporter())
        for source in arguments.sources:
            compare_with_tasks(source, tools, arguments.show)
        if not arguments.sources:
            time_large_study(tools)


if __name__ == "__main__":
    main()
