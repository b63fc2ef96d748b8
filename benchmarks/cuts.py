"""Measures how well cuts are found: in real clips as they are, and in stretches of them joined at known points."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from cuelens.core.measuring.cuts import CutFinder
from cuelens.core.measuring.thumbnails import thumbnails_of
from cuelens.core.media import VideoReader
from cuelens.core.media.footage import Footage
from cuelens.core.media.index import build_index

Frames = NDArray[np.float32]

# Each clip's number of cuts, which is model-labelled. The thresholds were set on the first group.
TUNED_ON = {
    **dict.fromkeys(["deadlift", "sign", "statement", "first_person_pan", "bbaf2n", "brbk7n", "interview"], 0),
    **dict.fromkeys(["134", "166", "274", "286", "intel_one_by_one", "sports2d_demo"], 0),
    **{"114": 1, "19": 3, "264": 4, "305": 3, "327": 2, "51": 1},
}
KEPT_ASIDE = {
    **dict.fromkeys(["balance", "squat", "debate", "lbax4n", "lbbc2a", "lrwp9a", "neutral_to_smile"], 0),
    **dict.fromkeys(["sign_thanks", "157", "221", "246", "268", "32", "93"], 0),
    **{"278": 1, "312": 4, "36": 3, "6": 1, "nasa_webb_cleanroom": 1},
}
_ENDINGS = (".mp4", ".mkv", ".avi", ".mpg")
_SIZE, _RATE, _STRETCHES = (256, 144), 30, 101
_TOLERANCE = 0.1  # seconds


def cuts_in(path: Path) -> list[float]:
    footage, finder = Footage(path, build_index(path), 0.0), CutFinder()
    for frame in thumbnails_of(footage, range(len(footage.index.times))):
        finder.add(frame)
    return finder.finish(0.0, footage.end)


def _flashed(frames: Frames) -> Frames:
    frames[10:13] = frames[10:13] * 2 + 100
    return frames


def _dimmed(frames: Frames) -> Frames:
    frames[len(frames) // 2 :] *= 0.4
    return frames


def _faded(frames: Frames) -> Frames:
    steps = np.arange(len(frames))
    return (frames * np.minimum(np.minimum(steps, steps[::-1]) / 10, 1)[:, None, None, None]).astype(np.float32)


def _between_bars(frames: Frames) -> Frames:
    frames[:, :, :80] = frames[:, :, -80:] = 0
    return frames


# What is done to each stretch, and how many times as fast it is played.
_VARIANTS: dict[str, tuple[Callable[[Frames], Frames], int]] = {
    "as they are": (lambda frames: frames, 1),
    "three times as fast": (lambda frames: frames, 3),
    "a flash in each": (_flashed, 1),
    "the light dimmed in each": (_dimmed, 1),
    "a fifth as bright": (lambda frames: frames / np.float32(5), 1),
    "between black bars": (_between_bars, 1),
    "faded into each other": (_faded, 1),
}


def _shrunk(path: Path) -> NDArray[np.uint8]:
    """Returns the first seconds of a video at the common rate and size."""
    with VideoReader(path) as reader:
        wanted = [reader.index_at(time) for time in np.arange(0, min(reader.duration, 20), 1 / _RATE)]
        numbers = sorted(set(wanted))
        return np.array(list(reader.thumbnails(numbers, _SIZE)))[np.searchsorted(numbers, wanted)]


def _join(shots: list[NDArray[np.uint8]], variant: str, out: Path) -> list[float]:
    """Writes random stretches of different shots end to end, and returns the times at which they meet."""
    change, speed = _VARIANTS[variant]
    shots = [shot[::speed] for shot in shots if len(shot) >= 25 * speed]
    random, joins, count, chosen = np.random.default_rng(0), [], 0, 0
    with av.open(out, "w") as file:
        video = file.add_stream("libx264", rate=_RATE, options={"preset": "veryfast"})
        assert isinstance(video, av.VideoStream)
        video.codec_context.width, video.codec_context.height = _SIZE
        for _ in range(_STRETCHES):
            chosen = (chosen + int(random.integers(1, len(shots)))) % len(shots)
            length = min(len(shots[chosen]), int(random.integers(25, 50)))
            first = int(random.integers(len(shots[chosen]) - length + 1))
            for frame in change(shots[chosen][first : first + length].astype(np.float32)):
                file.mux(video.encode(av.VideoFrame.from_ndarray(frame.clip(0, 255).astype(np.uint8))))
            count += length
            joins.append(count / _RATE)
        file.mux(video.encode(None))
    return [] if change is _faded else joins[:-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the clips, at any depth")
    parser.add_argument("--tuned-on", action="store_true", help="the clips that the thresholds were set on")
    arguments = parser.parse_args()
    counts = TUNED_ON if arguments.tuned_on else KEPT_ASIDE
    paths = {path.stem: path for path in arguments.folder.rglob("*") if path.suffix in _ENDINGS}
    found = {name: len(cuts_in(paths[name])) for name in counts}
    wrong = [f"{name} has {counts[name]}, not {count}" for name, count in found.items() if count != counts[name]]
    print(
        f"whole clips: the right count in {len(counts) - len(wrong)} of {len(counts)}. {'; '.join(wrong)}", flush=True
    )
    shots = [_shrunk(paths[name]) for name, count in counts.items() if not count]
    with tempfile.TemporaryDirectory() as folder:
        for variant in _VARIANTS:
            joins = _join(shots, variant, out := Path(folder, "joined.mp4"))
            is_near = np.abs(np.subtract.outer(joins, cuts_in(out))) <= _TOLERANCE
            hits, false = is_near.any(axis=1).sum(), (~is_near.any(axis=0)).sum()
            print(f"joined, {variant}: {hits} of {len(joins)} cuts found, and {false} false ones", flush=True)


if __name__ == "__main__":
    main()
