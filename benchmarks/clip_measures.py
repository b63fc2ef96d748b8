"""Times the measures that need no models on 720p clips, and what measured fields cost a large study."""

import argparse
import tempfile
import time
from pathlib import Path

import footage
from measuring import note, seconds_for, verdict

from cuelens.core.importing import import_files
from cuelens.core.measuring import job
from cuelens.core.measuring.protocol import MeasureTools
from cuelens.core.query.language import select
from cuelens.core.study import Study
from cuelens.core.workers.process import WorkerPool
from cuelens.core.workers.progress import ProgressReporter

_CLIPS, _TARGET = 8, 20


def _measure(study: Study, entries: list[int] | None = None) -> None:
    for work in job.unmeasured(study, entries):
        if not work.needs_models:
            list(job.measure(study, work.measures, entries, MeasureTools(WorkerPool(), ProgressReporter())))


def time_clips() -> None:
    """Each clip has sound, two people's poses and their speech, and is indexed for the first time."""
    video = footage.clip(720)
    with tempfile.TemporaryDirectory(dir=footage.KEPT) as folder:
        import_files(path := Path(folder, "s.cuelens"), footage.copies(video, Path(folder), _CLIPS))
        with Study(path) as study:
            processor = time.process_time()
            seconds = seconds_for(lambda: _measure(study))
            processor = time.process_time() - processor
    length = _CLIPS * footage.FRAMES / footage.RATE
    figure = f"{length / seconds:.0f}x as fast as they play, target {_TARGET}x; {length / processor:.0f}x for one core"
    verdict(f"measure {length:.0f} s of 720p clips", figure, length / seconds >= _TARGET)


def time_large_study(clips: int) -> None:
    """Its videos are empty files, which costs the same as real ones once they are measured."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for number in range(clips):
            (folder / f"v{number}.mp4").touch()
        lines = (f"q{number},v{number // 3}.mp4,Why {number}?,So\n" for number in range(3 * clips))
        (folder / "questions.csv").write_text("id,video,question,answer\n" + "".join(lines))
        import_files(path := folder / "s.cuelens", [folder / "questions.csv"])
        with Study(path) as study, Study(path) as window:

            def query() -> None:
                with window.reading():
                    select(window.catalog, "clip_cuts:>2")

            _measure(study, list(range(4, 3 * clips + 1)))
            note(f"first query on a measured field, {clips:,} clips", seconds_for(query))
            note("the next", seconds_for(query))
            _measure(study)
            note("the next after more has been measured", seconds_for(query))
            note("find what is not measured yet", seconds_for(lambda: job.unmeasured(window)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=20_000, help="of the large study; 0 leaves it out")
    clips = parser.parse_args().clips
    time_clips()
    if clips:
        time_large_study(clips)


if __name__ == "__main__":
    main()
