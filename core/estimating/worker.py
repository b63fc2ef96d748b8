"""The worker process that estimates. Its one task, "advance", carries a job on for a second and writes its track."""

import gc
import math
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from cuelens.core.clips.loading import open_views
from cuelens.core.errors import CueLensError
from cuelens.core.media.recording import RecordingCache
from cuelens.core.tracks import TRACK_KINDS
from cuelens.core.tracks.clip_tracks import ClipTracks, load_tracks
from cuelens.core.tracks.estimates import EstimateLabel, estimator_name
from cuelens.core.workers.downloads import format_size
from cuelens.core.workers.protocol import WorkerMain

from . import weights
from .jobs import EstimateJob, JobProgress, progress_words
from .options import EstimateOptions
from .protocol import EstimateInput, Estimation, Estimator
from .registry import ESTIMATORS

_MAX_OPEN_JOBS = 3  # a job that is dropped to make room starts again when it is next asked for
_SECONDS_PER_REQUEST = 1.0
_WORK_PER_WRITE = 10  # a long clip is written less often, so that writing stays a small part of the time


class _OpenJob(NamedTuple):
    estimation: Estimation
    steps: Iterator[float]


class _EstimateWorker(WorkerMain):
    """Holds each estimator's loaded models, and the jobs that have been begun and are not finished."""

    subject = "The estimate"

    def __init__(self, events: TextIO) -> None:
        super().__init__(events)
        self._models: dict[str, tuple[EstimateOptions, Any]] = {}  # by estimator, with the options that they are for
        self._open_jobs: dict[Path, _OpenJob] = {}  # by the file to write, the least recently used first
        self._last_write_seconds = 0.0
        self._last_status = ""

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

    def _write(self, job: EstimateJob, estimation: Estimation, done: float) -> list[str] | None:
        """Writes what has been found, and returns the names in it; or None if there is nothing yet."""
        started, estimator = time.monotonic(), ESTIMATORS[job.options.estimator]
        results = estimation.found()
        if done < 1 and not len(results):
            return None
        names = estimator.write(job.out, results, EstimateLabel(estimation.estimator, done, estimator.name), job.media)
        if not TRACK_KINDS[estimator.kind].estimate_in(job.out):  # it would pass for a recording
            job.out.unlink(missing_ok=True)
            raise CueLensError(f'The estimator "{estimator.name}" wrote no track with the label of an estimate.')
        self._last_write_seconds = time.monotonic() - started if done < 1 else 0.0
        return list(dict.fromkeys(names))

    def _begin(self, job: EstimateJob) -> _OpenJob:
        estimator, offset = ESTIMATORS[job.options.estimator], job.clip.views[job.view].offset
        given = EstimateInput(
            job.media,
            job.options.choices,
            span=None if job.clip.duration is None else (-offset, job.clip.duration - offset),
            first=job.first and (job.first[0] - offset, job.first[1] - offset),
            is_first_person=job.is_first_person,
            view=job.view,
            tracks=partial(_other_tracks, job),
            check=self.stop_if_cancelled,
            rate=job.clip.views[job.view].rate,
            report=partial(self._report, job),
        )
        estimation = estimator.start(self._models_for(estimator, job.options), given)
        return _OpenJob(estimation, iter(estimation.steps()))

    def _report(self, job: EstimateJob, share: float, words: str) -> None:
        if (status := progress_words(job, share) + (words and f": {words}")) != self._last_status:
            self._last_status = status
            self.send(status=status)
            self.send(share=share)

    def _models_for(self, estimator: Estimator, options: EstimateOptions) -> Any:
        choices = {choice.name: options.choices[choice.name] for choice in estimator.choices if not choice.keeps_models}
        name, wanted = estimator.name, replace(options, choices=choices)
        if name not in self._models or self._models[name][0] != wanted:
            self._models.pop(name, None)
            gc.collect()  # frees the old models' memory first
            for model in estimator.hub_models(options):
                self.download_models(Path(model).name, [model])
            needed, folder = estimator.needed_weights(options), options.weights_folder
            if size := weights.download_size(needed, folder):
                self.send(status=f"Downloading the models that find {estimator.noun}, {format_size(size)}")
            files = weights.fetch(needed, folder, self.report_download)
            self.send(status="Loading the models")
            try:
                self._models[name] = wanted, estimator.load(options, files)
            except ImportError as error:
                raise CueLensError(f"A library that the models need does not load: {error}") from error
        return self._models[name][1]


def _other_tracks(job: EstimateJob) -> ClipTracks:
    """Reads the clip's tracks onto the clock of the job's media file, without this estimator's own estimates."""
    clip, offset = job.clip, job.clip.views[job.view].offset
    frame_times = open_views(clip, (), RecordingCache()).frame_times
    tracks = load_tracks(clip, frame_times)
    own = {
        (file.kind, file.path)
        for file in (*clip.tracks, *tracks.files)
        if (file.estimator or file.path in tracks.estimates)
        and estimator_name(file, tracks.estimates.get(file.path)) == job.options.estimator
    }
    if own:
        tracks = load_tracks(replace(clip, detached=clip.detached | own), frame_times)
    moved = [
        replace(track.shifted(-offset), file=replace(track.file, offset=track.file.offset - offset))
        for track in tracks.loaded
    ]
    return replace(tracks, loaded=moved) if offset else tracks


if __name__ == "__main__":
    _EstimateWorker.main()
