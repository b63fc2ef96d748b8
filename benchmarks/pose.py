"""Measures how well and how quickly people are found in a folder of clips.

A clip with a pose file of the same name beside it (.trc or .h5) is also scored against that.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.signal import find_peaks
from scipy.spatial.transform import Rotation

from cuelens.core.body.shape import MAIN_JOINTS
from cuelens.core.estimating import weights
from cuelens.core.estimating.pose.engine import PoseEngine
from cuelens.core.estimating.pose.geometry import Detection
from cuelens.core.estimating.pose.model_files import DETECTOR, WEIGHTS
from cuelens.core.media.orientation import Picture
from cuelens.core.media.video import VideoReader
from cuelens.core.tracks.joint_measures import measure
from cuelens.core.tracks.pose import PoseTrack
from cuelens.core.tracks.readers.by_ending import read_pose
from cuelens.core.tracks.skeleton import BONES

_ENDINGS = (".mp4", ".mkv", ".avi")


def aligned_error(estimate: PoseTrack, truth: PoseTrack) -> float:
    """Returns the PA-MPJPE of the 12 limb joints in millimetres. Poses are moved, turned and scaled, not mirrored."""
    errors = []
    for index, moment in enumerate(truth.times - truth.times[0]):
        true = np.stack([truth.joint(name)[index] for name in MAIN_JOINTS])
        if (pose := estimate.at(moment)) is not None and np.isfinite(true).all():
            estimated = pose[[estimate.names.index(name) for name in MAIN_JOINTS]]
            true, estimated = true - true.mean(axis=0), estimated - estimated.mean(axis=0)
            estimated = Rotation.align_vectors(true, estimated)[0].apply(estimated)
            scale = (estimated * true).sum() / (estimated**2).sum()
            errors.append(np.linalg.norm(estimated * scale - true, axis=1).mean())
    return 1000 * float(np.mean(errors)) if errors else np.inf


def bone_variation(person: PoseTrack) -> float:
    """Returns the largest standard deviation of a limb bone's length, as a share of that length."""
    limbs = [(top, bottom) for top, bottom, side in BONES if side and not bottom.endswith("hip")]
    lengths = np.array([np.linalg.norm(person.joint(top) - person.joint(bottom), axis=1) for top, bottom in limbs])
    return float((lengths.std(axis=1) / lengths.mean(axis=1)).max())


def knee_dips(person: PoseTrack) -> list[float]:
    """Returns the times at which both knees together are most bent."""
    person = replace(person, sighting=None)  # the far leg counts too, though it is hidden
    angle = (measure(person, "left_knee", "angle") + measure(person, "right_knee", "angle")) / 2
    return [float(person.times[index]) for index in find_peaks(-angle, prominence=45)[0]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--detector", default=DETECTOR)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--weights", type=Path, help="a folder that holds the networks")
    arguments = parser.parse_args()
    files = weights.fetch(WEIGHTS, arguments.weights)
    started = time.perf_counter()
    estimator = PoseEngine(files, arguments.detector, arguments.device)
    print(f"{estimator.estimator} loaded in {time.perf_counter() - started:.1f} s.")
    detections = _timed_detections(estimator)
    print("Frames a second: the clip's own; once detected, with later detections; and without any.")
    print(f"{'clip':28} length people detections  total    own   once without")
    for clip in sorted(path for folder in arguments.folders for path in folder.iterdir() if path.suffix in _ENDINGS):
        detections.clear()
        started = time.perf_counter()
        search = estimator.search(clip)
        for _ in search.steps():
            pass
        people, seconds = search.found(), time.perf_counter() - started
        search.close()
        with VideoReader(clip) as reader:
            rates = [
                len(reader) / s for s in (reader.duration, seconds - sum(detections[:1]), seconds - sum(detections))
            ]
            figures = f"{reader.duration:5.1f} s {len(people):5} {len(detections):10} {seconds:5.1f} s"
        print(f"{clip.name:28}{figures}", *(f"{rate:6.0f}" for rate in rates), *_scores(clip, people), flush=True)


def _timed_detections(estimator: PoseEngine) -> list[float]:
    """Makes the estimator time its person detector, and returns the list that gains each run's seconds."""
    seconds, people = [], estimator.detector.people

    def timed(picture: Picture, check: Callable[[], None]) -> list[Detection]:
        started = time.perf_counter()
        detections = people(picture, check)
        seconds.append(time.perf_counter() - started)
        return detections

    estimator.detector.people = timed  # type: ignore[method-assign]
    return seconds


def _scores(clip: Path, people: list[PoseTrack]) -> list[str]:
    scores = []
    for path in (clip.with_suffix(ending) for ending in (".trc", ".h5")):
        for truth in read_pose(path) if people and path.exists() else ():
            scores.append(f" PA-MPJPE {min(aligned_error(person, truth) for person in people):.1f} mm")
    if len(people) == 1 and (dips := knee_dips(people[0])):
        scores.append(f" knees dip at {', '.join(f'{dip:.2f}' for dip in dips)} s")
    return scores


if __name__ == "__main__":
    main()
