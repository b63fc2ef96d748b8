"""From stints to each person's track."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cuelens.core.tracks import limits
from cuelens.core.tracks.pose import UNSURE, Points, PoseTrack, Series, Sighting

from .body import KNEES, LEGS, NAMES, BodyLandmarks
from .reidentification import people_among
from .smoothing import level, mend_flips, resampled, smoothed
from .tracklets import Tracklet, VideoObservations
from .world_coordinates import placed

_LONGEST_GAP = 0.35  # seconds for which a person who was missed is filled in
_LEAST_SECONDS = 0.4  # someone seen for less is a false alarm, unless the search itself was as short
_STALE = 1.02  # tracks are worked out again only when the samples have grown by this much
_MOST_STINTS = 500
_LEADS = 3.0  # times as much of the picture, over time, as anyone else


class _Piece(NamedTuple):
    times: Series
    joints: Points
    confidence: Points
    points: Points
    boxes: Points
    mouth: Points


class TrackBuilder:
    def __init__(self, findings: VideoObservations, seconds: float) -> None:
        """`seconds` is how much of the video is searched."""
        self._findings = findings
        self._least = min(_LEAST_SECONDS, seconds / 2)
        self._made: dict[tuple[Tracklet, ...], tuple[int, list[_Piece]]] = {}
        self._count = 0
        self._tracks: list[PoseTrack] = []

    def tracks(self, exact: bool) -> list[PoseTrack]:
        """Unless `exact`, the newest moments of a long search may be missing, which keeps this quick."""
        count = sum(len(stint.bodies) for stint in self._findings.stints)
        if exact or not self._count <= count <= self._count * _STALE:
            self._count, self._tracks = count, self._made_anew()
        return list(self._tracks)

    def _made_anew(self) -> list[PoseTrack]:
        findings, made = self._findings, {}
        stints = [stint for stint in findings.stints if findings.seconds(stint) >= self._least / 4]
        stints.sort(key=lambda stint: -stint.prominence)
        people = [
            person
            for person in people_among(stints[:_MOST_STINTS], findings)
            if sum(findings.seconds(stint) for stint in person) >= self._least
        ]
        people.sort(key=_prominence, reverse=True)
        wholes = []
        for person in people[: limits.PEOPLE]:
            pieces = []
            for run in self._runs(person):
                count = sum(len(stint.bodies) for stint in run)
                had, old = self._made.get(run, (0, []))
                made[run] = (had, old) if had == count else (count, list(self._pieces(run)))
                pieces += made[run][1]
            wholes.append(_Piece(*map(np.concatenate, zip(*pieces, strict=True))))
        self._made = made
        # Someone whom the clip is plainly about is Person 1. The others go by when they come, and then from the left.
        lead = int(len(people) > 1 and _prominence(people[0]) >= _LEADS * _prominence(people[1]))
        wholes[lead:] = sorted(wholes[lead:], key=lambda whole: (whole.times[0], whole.boxes[0, 0] + whole.boxes[0, 2]))
        return [
            PoseTrack(times, joints, list(NAMES), f"Person {number}", by_index=False, sighting=Sighting(*seen))
            for number, (times, joints, *seen) in enumerate(wholes, start=1)
        ]

    def _runs(self, person: Sequence[Tracklet]) -> Iterator[tuple[Tracklet, ...]]:
        """Stints that follow on in one shot, and so are smoothed as one."""
        times, run = self._findings.times, [person[0]]
        for stint in person[1:]:
            last = max(before.last for before in run)
            is_near = times[stint.first] - times[last] <= _LONGEST_GAP
            if not is_near or not self._findings.cuts.isdisjoint(range(last + 1, stint.first + 1)):
                yield tuple(run)
                run = []
            run.append(stint)
        yield tuple(run)

    def _pieces(self, run: Sequence[Tracklet]) -> Iterator[_Piece]:
        bodies: dict[int, BodyLandmarks] = {}
        for stint in sorted(run, key=lambda stint: len(stint.bodies)):  # where two overlap, the longer is kept
            bodies = {at: body for at, body in bodies.items() if not stint.first <= at <= stint.last} | stint.bodies
        mouths = {at: mouth for stint in run for at, mouth in stint.mouths.items()}
        numbers = np.array(sorted(bodies))
        gaps = (np.diff(self._findings.times[numbers]) > _LONGEST_GAP) & (np.diff(numbers) > 1)
        for part in np.split(numbers, np.flatnonzero(gaps) + 1):
            yield _piece(part, [bodies[at] for at in part], mouths, self._findings)


def _prominence(person: Sequence[Tracklet]) -> float:
    return sum(stint.prominence for stint in person)


def _piece(
    numbers: np.ndarray, bodies: Sequence[BodyLandmarks], mouths: dict[int, float], findings: VideoObservations
) -> _Piece:
    frames = slice(numbers[0], numbers[-1] + 1)
    sampled, times, size = findings.times[numbers], findings.times[frames], bodies[0].size
    step = max(float(np.median(np.diff(times))), 1e-3) if len(times) > 1 else 1.0
    points, joints, confidence, metres, boxes = (
        np.array([getattr(body, name) for body in bodies], np.float32)
        for name in ("points", "joints", "confidence", "metre", "box")
    )
    mend_flips(sampled, points, joints, confidence, metres)
    points, joints, confidence, metres, boxes = (
        resampled(values, sampled, times) for values in (points, joints, confidence, metres, boxes)
    )
    confidence = level(confidence, step, 0.06)
    # Legs whose knees are hidden are stood straight, so the network's word on their feet no longer holds.
    no_knees = confidence[:, KNEES].max(axis=1, keepdims=True) < UNSURE
    confidence[:, LEGS] = np.where(no_knees, np.minimum(confidence[:, LEGS], 0.8 * UNSURE), confidence[:, LEGS])
    trust = np.clip(confidence / UNSURE, 0, 1)[..., None]
    joints = trust * smoothed(joints, step, 0.045) + (1 - trust) * level(joints, step, 0.12)
    points = smoothed(points, step, 0.025)
    joints = placed(joints, points, confidence, metres, size, findings.steady[frames], step)
    boxes = np.clip(smoothed(boxes, step, 0.05) / (size * 2), 0, 1).astype(np.float32)
    read = [at for at in numbers if at in mouths]
    mouth = np.full(len(times), np.nan, np.float32)
    if read:  # straight lines between readings, and NaN beside one that failed
        mouth = resampled(np.array([mouths[at] for at in read]), findings.times[read], times)
    return _Piece(times, joints, confidence, (points / size).astype(np.float32), boxes, mouth)
