"""Made-up estimates, for testing what is done with one."""

from dataclasses import replace

import numpy as np

from cuelens.core.estimating.jobs import JobProgress
from cuelens.core.estimating.registry import ESTIMATORS
from cuelens.core.records import TrackFile, Turn
from cuelens.core.tracks import write_pose
from cuelens.core.tracks.estimates import EstimateLabel
from cuelens.core.tracks.pose import Sighting
from cuelens.core.tracks.readers.by_ending import write_speech

from .studies import squatting

TURNS = [
    Turn(0.2, 1.0, "Speaker 1", "Hello"),
    Turn(1.2, 2.0, "Speaker 2", "Hi"),
    Turn(2.2, 3.0, "Speaker 1", "Bye"),
    Turn(3.2, 3.8, "Speaker 3"),
]


def seen(number, start=0.0, end=4.0, across=0.3, unsure=(), talks=()):
    """Someone who faces the camera at a share of the picture's width. `talks` are the spans in which the lips move."""
    times = np.arange(round(start * 30), round(end * 30)) / 30
    body = squatting(times)
    joints = body.joints * np.array([-1, -1, 1], np.float32)
    points = np.stack([across + joints[..., 0] / 3, 0.95 - joints[..., 2] / 2], axis=-1)
    confidence = np.tile([0.1 if name.endswith(tuple(unsure)) else 0.9 for name in body.names], (len(times), 1))
    boxes = np.concatenate([points.min(axis=1) - 0.03, points.max(axis=1) + 0.03], axis=1)
    talking = np.logical_or.reduce([times < 0, *((a <= times) & (times < b) for a, b in talks)])
    mouth = 0.01 + talking * 0.12 * (1 + np.sin(2 * np.pi * 4 * times))
    joints[..., 0] += 3 * (across - 0.5)
    sighting = Sighting(*(np.asarray(part, np.float32) for part in (confidence, points, boxes, mouth)))
    return replace(body, joints=joints, label=f"Person {number}", sighting=sighting)


def posed(path, people, done=1.0, **settings):
    write_pose(path, people, EstimateLabel("a-net", done, settings.get("by", "")))
    return TrackFile("pose", path, settings={"made": "1", "view": 0} | settings, estimator="a-net")


def spoken(path, turns=TURNS, done=1.0, **settings):
    write_speech(path, turns, EstimateLabel("an-ear + a-voice", done), path.stem)
    return TrackFile("speech", path, settings={"made": "1", "view": 0} | settings, estimator="an-ear + a-voice")


def scripted_estimates(monkeypatch, *results):
    """Stands in for the worker process. The next estimate finds each list of people or turns in turn."""
    remaining = list(results)

    def run_job(job, workers, reporter):
        while remaining:
            result, done = remaining.pop(0), 0.5 if remaining else 1.0
            is_written = done == 1 or job.is_watched
            if is_written:
                name = job.options.estimator
                (posed if ESTIMATORS[name].kind == "pose" else spoken)(job.out, result, done, by=name)
            yield JobProgress(done, "a-net", ["someone"] if is_written else None)

    for module in ("study_clips", "jobs"):
        monkeypatch.setattr(f"cuelens.core.estimating.{module}.run_job", run_job)
