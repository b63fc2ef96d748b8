"""The process that estimates. Its one task is to carry a job on for a while, and to write what it has."""

import gc
import math
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from ..errors import CueLensError
from ..inference.downloads import size_words
from ..inference.serving import Servant
from ..tracks.estimates import Estimate
from ..tracks.files import write_speech
from ..tracks.pose_hdf5 import write_pose
from . import weights
from .choices import LANDMARKS, POSE, Choices
from .jobs import Job
from .speech import parts as speech_parts
from .work import Work

_MOST_OPEN = 3  # a job that is dropped to make room starts again when it is next asked for
_STRETCH = 1.0  # seconds of work between two reports
_WORK_PER_WRITE = 10  # a long clip is written less often, so that writing stays a small part of the time


class _Open(NamedTuple):
    work: Work[Any]
    steps: Iterator[float]


class _Estimator(Servant):
    subject = "The estimate"

    def __init__(self, events: TextIO) -> None:
        super().__init__(events)
        self._loaded: dict[str, tuple[Choices, Any]] = {}  # by kind
        self._open: dict[str, _Open] = {}  # by the file to write
        self._writing = 0.0

    def perform(self, task: str, request: dict[str, Any]) -> object:
        job = Job.restored(request["job"])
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

    def _advance(self, job: Job, own: _Open) -> dict[str, Any]:
        until, done = time.monotonic() + max(_STRETCH, _WORK_PER_WRITE * self._writing * job.is_watched), 1.0
        for share in own.steps:
            if time.monotonic() > until:
                done = min(share, math.nextafter(1, 0))
                break
        report = {"done": done, "estimator": own.work.estimator, "names": None}
        if done < 1 and not job.is_watched:
            return report
        began, found, estimate = time.monotonic(), own.work.found(), Estimate(own.work.estimator, done)
        if done < 1 and not found:
            return report
        if job.choices.kind == POSE:
            write_pose(job.out, found, estimate)
        else:
            write_speech(Path(job.out), found, estimate, Path(job.media).stem)
        self._writing = (time.monotonic() - began) * (done < 1)
        names = [each.label if job.choices.kind == POSE else each.speaker for each in found]
        return report | {"names": list(dict.fromkeys(names))}

    def _begin(self, job: Job) -> _Open:
        choices, place = job.choices, (Path(job.media), job.span, job.first)
        engine = self._engine(replace(choices, speakers=None, language=""))
        if choices.kind == POSE:
            work = engine.search(*place, check=self.stop_if_cancelled)
        else:
            work = engine.listen(
                *place, speakers=choices.speakers, language=choices.language or None, check=self.stop_if_cancelled
            )
        return _Open(work, work.steps())

    def _engine(self, choices: Choices) -> Any:
        if choices.kind not in self._loaded or self._loaded[choices.kind][0] != choices:
            self._loaded.pop(choices.kind, None)
            gc.collect()  # frees the old models' memory first
            if model := choices.hub_model:
                self.fetch(model)
            files = self._weights(choices)
            self.send(status="Loading the models")
            self._loaded[choices.kind] = choices, _load(choices, files)
        return self._loaded[choices.kind][1]

    def _weights(self, choices: Choices) -> dict[str, Path]:
        is_pose, wanted, folder = choices.kind == POSE, choices.pose_weights, choices.folder
        if size := weights.download_size(wanted, folder) if is_pose else speech_parts.download_size(folder):
            self.send(status=f"Downloading {'BlazePose' if is_pose else 'the voice models'}, {size_words(size)}")
        if not is_pose:
            return speech_parts.fetch(folder, self.downloaded)
        files = weights.fetch(wanted, folder, self.downloaded)
        return files | {LANDMARKS: Path(choices.landmarks)} if choices.landmarks else files


def _load(choices: Choices, files: dict[str, Path]) -> Any:
    model = choices.hub_model
    try:
        from ..inference.loading import best_device

        if choices.kind == POSE:
            from .pose.finder import Finder

            assert model
            return Finder(files, model.name, best_device())
        from .speech.listener import Listener

        return Listener(files, model.name if model else None, best_device())
    except ImportError as error:
        raise CueLensError(f"A library that the models need does not load: {error}") from error


if __name__ == "__main__":
    _Estimator.main()
