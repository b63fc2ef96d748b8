"""The worker process that estimates. Its one task, "advance", carries a job on for a second and writes its track."""

import gc
import math
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from cuelens.core.errors import CueLensError
from cuelens.core.tracks.estimates import EstimateLabel
from cuelens.core.tracks.readers.by_ending import write_speech
from cuelens.core.tracks.readers.hdf5_pose import write_pose
from cuelens.core.workers.downloads import format_size
from cuelens.core.workers.protocol import WorkerMain

from . import weights
from .estimation import Estimation
from .jobs import EstimateJob, JobProgress
from .options import LANDMARKS, POSE, EstimateOptions

_MAX_OPEN_JOBS = 3  # a job that is dropped to make room starts again when it is next asked for
_SECONDS_PER_REQUEST = 1.0
_WORK_PER_WRITE = 10  # a long clip is written less often, so that writing stays a small part of the time


class _OpenJob(NamedTuple):
    estimation: Estimation[Any]
    steps: Iterator[float]


class _EstimateWorker(WorkerMain):
    """Holds the loaded engine for each kind of estimate, and the jobs that have been begun and are not finished."""

    subject = "The estimate"

    def __init__(self, events: TextIO) -> None:
        super().__init__(events)
        self._engines: dict[str, tuple[EstimateOptions, Any]] = {}  # by kind, with the options that they were made for
        self._open_jobs: dict[str, _OpenJob] = {}  # by the file to write, the least recently used first
        self._last_write_seconds = 0.0

    def perform(self, task: str, request: dict[str, Any]) -> object:
        job = EstimateJob.from_dict(request["job"])
        open_job = self._open_jobs.pop(job.out, None) or self._begin(job)
        try:
            progress = self._advance(job, open_job)
        except BaseException:
            open_job.estimation.close()
            raise
        if progress.done < 1:
            self._open_jobs[job.out] = open_job
        else:
            open_job.estimation.close()
        if len(self._open_jobs) > _MAX_OPEN_JOBS:
            self._open_jobs.pop(next(iter(self._open_jobs))).estimation.close()
        return progress._asdict()

    def _advance(self, job: EstimateJob, open_job: _OpenJob) -> JobProgress:
        seconds = _SECONDS_PER_REQUEST
        if job.is_watched:
            seconds = max(seconds, _WORK_PER_WRITE * self._last_write_seconds)
        deadline, done = time.monotonic() + seconds, 1.0
        for share in open_job.steps:
            if time.monotonic() > deadline:
                done = min(share, math.nextafter(1, 0))  # it is done only once its steps have run out
                break
        names = self._write(job, open_job.estimation, done) if done == 1 or job.is_watched else None
        return JobProgress(done, open_job.estimation.estimator, names)

    def _write(self, job: EstimateJob, estimation: Estimation[Any], done: float) -> list[str] | None:
        """Writes what has been found, and returns the people's or speakers' names; or None if there is nothing yet."""
        started = time.monotonic()
        results, label = estimation.found(), EstimateLabel(estimation.estimator, done)
        if done < 1 and not results:
            return None
        if job.options.kind == POSE:
            write_pose(job.out, results, label)
            names = [person.label for person in results]
        else:
            write_speech(Path(job.out), results, label, Path(job.media).stem)
            names = [turn.speaker for turn in results]
        self._last_write_seconds = time.monotonic() - started if done < 1 else 0.0
        return list(dict.fromkeys(names))

    def _begin(self, job: EstimateJob) -> _OpenJob:
        options, stretch = job.options, (Path(job.media), job.span, job.first)
        engine = self._engine(replace(options, speakers=None, language=""))  # these two need no other models
        if options.kind == POSE:
            estimation = engine.search(*stretch, check=self.stop_if_cancelled)
        else:
            estimation = engine.listen(
                *stretch, speakers=options.speakers, language=options.language or None, check=self.stop_if_cancelled
            )
        return _OpenJob(estimation, estimation.steps())

    def _engine(self, options: EstimateOptions) -> Any:
        if options.kind not in self._engines or self._engines[options.kind][0] != options:
            self._engines.pop(options.kind, None)
            gc.collect()  # frees the old models' memory first
            if model := options.hub_model:
                self.download_models(Path(model).name, [model])
            files = self._fetch_weights(options)
            self.send(status="Loading the models")
            self._engines[options.kind] = options, _load_engine(options, files)
        return self._engines[options.kind][1]

    def _fetch_weights(self, options: EstimateOptions) -> dict[str, Path]:
        if size := weights.download_size(options.needed_weights, options.weights_folder):
            title = "BlazePose" if options.kind == POSE else "the voice models"
            self.send(status=f"Downloading {title}, {format_size(size)}")
        files = weights.fetch(options.needed_weights, options.weights_folder, self.report_download)
        if options.landmarks:
            files[LANDMARKS] = Path(options.landmarks)
        return files


def _load_engine(options: EstimateOptions, files: dict[str, Path]) -> Any:
    model = options.hub_model
    try:
        from cuelens.core.workers.networks import best_device

        if options.kind == POSE:
            from .pose.estimator import PoseEstimator

            assert model
            return PoseEstimator(files, model, best_device())
        from .speech.estimator import SpeechEstimator

        return SpeechEstimator(files, model, best_device())
    except ImportError as error:
        raise CueLensError(f"A library that the models need does not load: {error}") from error


if __name__ == "__main__":
    _EstimateWorker.main()
