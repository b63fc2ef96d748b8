"""Adds to a study while its window plays a clip, and prints how long each kind of addition takes to be shown.

The time runs from the end of the write, by another connection, until the window holds the addition. The window draws
it at its next paint. Each addition is made at a random moment, since the window looks for them at intervals.
"""

import argparse
import random
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from driving import Watcher, scratch_folder, wait, window_on
from measuring import verdict

import cuelens
from cuelens.app.window.main_window import MainWindow
from cuelens.core.importing import import_files
from cuelens.core.inference.model import Model
from cuelens.core.inference.setup import Setup
from cuelens.core.records import Reply, TrackFile
from cuelens.core.review.marking import mark
from cuelens.core.study import clips
from cuelens.core.study.answer_writing import NewAnswer
from cuelens.core.study.tries import add_try
from cuelens.resources import FOLDER

LONGEST, GIVE_UP = 1.0, 4.0  # seconds
QUESTION = "id,video,question,A,B,answer\n{0},clip.mp4,Who speaks in {0}?,She,He,A\n"
Addition = tuple[str, Callable[[], object], Callable[[], bool]]  # its name, its write, and whether it is shown


def add_file(study: Path, name: str, text: str, dataset: str = "followed") -> None:
    (path := study.parent / name).write_text(text)
    import_files(study, [path], dataset=dataset)


def additions(window: MainWindow, study: cuelens.OpenStudy, name: str) -> Iterator[Addition]:
    """Yields one addition of each kind. All that it adds is called `name`."""
    selection, folder, case = window.selection, study.path.parent, window.selection.case
    assert case.clip
    listed, clip, tries = len(selection.rows), case.clip.row, len(window.debugging.tries)
    yield (
        "A run",
        lambda: add_file(study.path, f"{name}.csv", f"id,model,response\nfollowed,{name},B\n"),
        lambda: any(answers[0].run.name == name for answers in selection.case.answers.values()),
    )
    yield (
        "A question",
        lambda: add_file(study.path, f"questions-{name}.csv", QUESTION.format(name), name),
        lambda: len(selection.rows) > listed,
    )
    yield (
        "A field",
        lambda: study.add_fields([{"id": "followed", name: 1}], dataset="followed"),
        lambda: name in window.answers.about.toolTip(),
    )
    yield (
        "A tag",
        lambda: mark(study, [case.row], tags=[name]),
        lambda: name in window.answers.reviews.text(),
    )
    (speech := folder / f"{name}.vtt").write_text("WEBVTT\n\n00:01.000 --> 00:02.000\nHello\n")
    yield (
        "A track",
        lambda: clips.change_track(study, clip, TrackFile("speech", speech)),
        lambda: any(file.path == speech for file in window.scene.tracks.files),
    )
    original = window.debugging.original
    assert original
    fields = {"setup": Setup(Model("any")).as_dict(), "changes": [name], "stand_in": True}
    yield (
        "A try",
        lambda: add_try(study, original, NewAnswer(case.row, original.revision, Reply("A", fields=fields)), {}),
        lambda: len(window.debugging.tries) > tries,
    )


def seconds_until(is_shown: Callable[[], bool]) -> float:
    started = time.perf_counter()
    while not is_shown() and time.perf_counter() < started + GIVE_UP:
        wait(0.01)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--study", type=Path, help="a large study, as large_study.py --keep leaves, to add to a copy of"
    )
    parser.add_argument("--rounds", type=int, default=10)
    arguments = parser.parse_args()
    generator, seconds, freeze = random.Random(0), dict[str, list[float]](), 0.0
    with scratch_folder() as folder:
        path = folder / "s.cuelens"
        if arguments.study:
            shutil.copyfile(arguments.study, path)
        shutil.copyfile(FOLDER / "demo" / "clips" / "conversation.mp4", folder / "clip.mp4")
        add_file(path, "questions.csv", QUESTION.format("followed"))
        add_file(path, "first.csv", "id,response\nfollowed,B\n")
        with window_on(path) as window, cuelens.open(path) as study:
            window.selection.select(study.catalog.find_question("followed"))
            window.debugging.start()
            for number in range(arguments.rounds):
                for kind, write, is_shown in additions(window, study, f"added{number}"):
                    wait(generator.random())
                    write()
                    watcher = Watcher(window)
                    seconds.setdefault(kind, []).append(seconds_until(is_shown))
                    freeze = max(freeze, watcher.longest_freeze)
                    watcher.deleteLater()
            assert window.clock.playing
    for kind, times in seconds.items():
        figure = f"mean {sum(times) / len(times):.2f} s, longest {max(times):.2f} s"
        verdict(kind, figure if max(times) < GIVE_UP else f"not shown after {GIVE_UP:g} s", max(times) <= LONGEST)
    print(f"The window did not respond for at most {freeze:.2f} s.")


if __name__ == "__main__":
    main()
