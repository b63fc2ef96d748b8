"""The process that estimates. Its one task is to carry a job on for a while, and to write what it has."""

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
from .jobs import EstimateJob
from .options import LANDMARKS, POSE, EstimateOptions
from .speech import model_files as speech_parts

_MOST_OPEN = 3  # a job that is dropped to make room starts again when it is next asked for
_STRETCH = 1.0  # seconds of work between two reports
_WORK_PER_WRITE = 10  # a long clip is written less often, so that writing stays a small part of the time


class _Open(NamedTuple):
    work: Estimation[Any]
    steps: Iterator[float]


class _Estimator(WorkerMain):
    subject = "The estimate"

    def __init__(self, events: TextIO) -> None:
        super().__init__(events)
        self._loaded: dict[str, tuple[EstimateOptions, Any]] = {}  # by kind
        self._open: dict[str, _Open] = {}  # by the file to write
        self._writing = 0.0

    def perform(self, task: str, request: dict[str, Any]) -> object:
        job = EstimateJob.restored(request["job"])
        own = self._open.pop(job.out, None) or self._begin(job)
        try:
            report = self._advance(job, own)
        except BaseException:
            own.work.close()
            raise
        if report["done"] < 1:
            self._open[job.out] = own
        else:
            own.work.close()
        if len(self._open) > _MOST_OPEN:
            self._open.pop(next(iter(self._open))).work.close()
        return report

    def _advance(self, job: EstimateJob, own: _Open) -> dict[str, Any]:
        until, done = time.monotonic() + max(_STRETCH, _WORK_PER_WRITE * self._writing * job.is_watched), 1.0
        for share in own.steps:
            if time.monotonic() > until:
                done = min(share, math.nextafter(1, 0))
                break
        report = {"done": done, "estimator": own.work.estimator, "names": None}
        if done < 1 and not job.is_watched:
            return report
        began, found, estimate = time.monotonic(), own.work.found(), EstimateLabel(own.work.estimator, done)
        if done < 1 and not found:
            return report
        if job.options.kind == POSE:
            write_pose(job.out, found, estimate)
        else:
            write_speech(Path(job.out), found, estimate, Path(job.media).stem)
        self._writing = (time.monotonic() - began) * (done < 1)
        names = [each.label if job.options.kind == POSE else each.speaker for each in found]
        return report | {"names": list(dict.fromkeys(names))}

    def _begin(self, job: EstimateJob) -> _Open:
        options, place = job.options, (Path(job.media), job.span, job.first)
        engine = self._engine(replace(options, speakers=None, language=""))
        if options.kind == POSE:
            work = engine.search(*place, check=self.stop_if_cancelled)
        else:
            work = engine.listen(
                *place, speakers=options.speakers, language=options.language or None, check=self.stop_if_cancelled
            )
        return _Open(work, work.steps())

    def _engine(self, options: EstimateOptions) -> Any:
        if options.kind not in self._loaded or self._loaded[options.kind][0] != options:
            self._loaded.pop(options.kind, None)
            gc.collect()  # frees the old models' memory first
            if model := options.hub_model:
                self.fetch(model)
            files = self._weights(options)
            self.send(status="Loading the models")
            self._loaded[options.kind] = options, _load(options, files)
        return self._loaded[options.kind][1]

    def _weights(self, options: EstimateOptions) -> dict[str, Path]:
        is_pose, wanted, folder = options.kind == POSE, options.pose_weights, options.folder
        if size := weights.download_size(wanted, folder) if is_pose else speech_parts.download_size(folder):
            self.send(status=f"Downloading {'BlazePose' if is_pose else 'the voice models'}, {format_size(size)}")
        if not is_pose:
            return speech_parts.fetch(folder, self.downloaded)
        files = weights.fetch(wanted, folder, self.downloaded)
        return files | {LANDMARKS: Path(options.landmarks)} if options.landmarks else files


def _load(options: EstimateOptions, files: dict[str, Path]) -> Any:
    model = options.hub_model
    try:
        from cuelens.core.workers.networks import best_device

        if options.kind == POSE:
            from .pose.estimator import PoseEstimator

            assert model
            return PoseEstimator(files, model.name, best_device())
        from .speech.estimator import SpeechEstimator

        return SpeechEstimator(files, model.name if model else None, best_device())
    except ImportError as error:
        raise CueLensError(f"A library that the models need does not load: {error}") from error


if __name__ == "__main__":
    _Estimator.main()
