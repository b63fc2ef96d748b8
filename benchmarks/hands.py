"""Times the estimate of hands, and checks that mirroring a clip swaps its sides.

    python benchmarks/hands.py VIDEO...

A video whose name or folder speaks of first-person video is taken as such. The rate counts decoding and building the
tracks, and not loading the networks. It is the best of three runs.
"""

import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import av
import numpy as np

from cuelens.core.estimating import weights
from cuelens.core.estimating.hands.engine import HandSearch
from cuelens.core.estimating.hands.model_files import WEIGHTS
from cuelens.core.estimating.hands.networks import HandNetworks
from cuelens.core.media.video import VideoReader
from cuelens.core.records import CameraView
from cuelens.core.tracks.estimates import seems_first_person
from cuelens.core.tracks.hand_joints import SIDES, hand_at
from cuelens.core.tracks.pose import Points, PoseTrack

_RUNS = 3
_Hands = list[tuple[str, Points]]  # in one frame: each hand's side, and its joints in the picture


def _estimate(networks: HandNetworks, video: Path, is_first_person: bool) -> tuple[list[PoseTrack], float]:
    started = time.perf_counter()
    with closing(HandSearch(networks, video, is_first_person=is_first_person)) as search:
        for _ in search.steps():
            pass
        return search.found(), time.perf_counter() - started


def _by_frame(people: list[PoseTrack], video: Path) -> list[_Hands]:
    with VideoReader(video) as reader:
        times = reader.index.times + 1e-4
    return [
        [(side, hand[0]) for person in people for side in SIDES if (hand := hand_at(person, side, moment))]
        for moment in times
    ]


def _write_mirrored(video: Path, out: Path) -> None:
    with VideoReader(video) as reader, av.open(out, "w") as file:
        stream = file.add_stream("libx264", rate=round(len(reader) / reader.duration), options={"crf": "16"})
        stream.width, stream.height = reader.size
        for number in range(len(reader)):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(reader.frame(number)[:, ::-1]))))
        file.mux(stream.encode(None))


def _is_swapped(hands: _Hands, mirrored: _Hands) -> bool:
    """Returns whether the mirrored frame has the other side in the place of every hand of this one."""
    others = [(side, points * (-1, 1) + np.array([1, 0])) for side, points in mirrored]
    return all(
        any(side != other and np.abs(points - at).mean() < np.ptp(points, axis=0).max() / 2 for other, at in others)
        for side, points in hands
    )


def main(videos: list[Path]) -> None:
    networks = HandNetworks(weights.fetch(WEIGHTS))
    for video in videos:
        is_first_person = bool(seems_first_person(CameraView("", video.name, video)))
        runs = [_estimate(networks, video, is_first_person) for _ in range(_RUNS)]
        frames = _by_frame(runs[0][0], video)
        with tempfile.TemporaryDirectory() as folder:
            _write_mirrored(video, copy := Path(folder, "mirrored.mp4"))
            mirrored = _by_frame(_estimate(networks, copy, is_first_person)[0], copy)
        swapped = [_is_swapped(*pair) for pair in zip(frames, mirrored, strict=True) if pair[0]]
        print(
            f"{video.name}: {len(frames) / min(seconds for _, seconds in runs):.1f} frames a second. "
            f"Of {len(frames)} frames, {len(swapped)} have a hand and {sum(len(hands) > 1 for hands in frames)} two. "
            f"Mirroring swaps every side in {sum(swapped)} of the {len(swapped)}."
        )


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
