"""Reads Nymeria's body/xdata.npz: the 23 segments of an Xsens suit, in metres with Z up.

Time 0 is the first sample. Timestamps that repeat or go back are mended as the authors' loader does, and a pause of
over half a second is kept. Nymeria's narration files are not read.
"""

from pathlib import Path

import numpy as np

from cuelens.core.errors import FileError
from cuelens.core.tracks import limits
from cuelens.core.tracks.pose import PoseTrack, Series, TimeWindow, samples_within
from cuelens.core.tracks.skeleton import cleaned_joints

from .joint_orders import XSENS
from .numpy_arrays import UnreadArray
from .raw_pose import RawPose

POSITIONS = "segment_tXYZ"
_RATE = 240.0
_JITTER = 0.001  # seconds by which a regular step may differ from the usual one
_PAUSE = 0.5  # seconds


def read(path: Path, arrays: dict[str, UnreadArray], window: TimeWindow | None) -> RawPose:
    positions = arrays[POSITIONS]
    if not positions.is_numbers or positions.shape[1:] not in ((3 * len(XSENS),), (len(XSENS), 3)):
        raise FileError(path, f'"{POSITIONS}" has the shape {positions.shape}, and Nymeria\'s is (frames, 69).')
    count = positions.shape[0]
    if not count:
        raise FileError(path, "it holds no frames.")
    limits.check_positions(path, count, len(XSENS))
    stated = arrays.get("frameRate")
    rate = float(stated.read().item()) if stated and stated.is_numbers and stated.size == 1 else _RATE
    rate = rate if limits.RATES[0] <= rate <= limits.RATES[1] else _RATE
    times = np.arange(count) / rate
    if stamps := arrays.get("timestamps_us"):
        if not stamps.is_numbers or stamps.size != count:
            raise FileError(path, f"it has {stamps.size:,} timestamps for {count:,} frames.")
        times = _mended(stamps.read().ravel().astype(np.float64), 1 / rate)
    part = samples_within(times, window)
    joints = cleaned_joints(positions.read(part).reshape(-1, len(XSENS), 3))
    return RawPose([PoseTrack(times[part], joints, list(XSENS), rate=rate, by_index=False)], units="m", ups=("z",))


def _mended(stamps: Series, usual: float) -> Series:
    """Returns rising seconds for timestamps in microseconds. An odd step becomes the `usual` one.

    The authors' loader refuses a recording with a real pause. Here it is kept, so that what follows stays in time.
    """
    with np.errstate(invalid="ignore", over="ignore"):
        steps = np.diff(stamps) / 1e6
        regular = (np.abs(steps - usual) <= _JITTER) & (steps > 0)
        # From the latest stamp so far to the earliest one still to come: a real pause has nothing inside it.
        beyond = (np.fmin.accumulate(stamps[::-1])[::-1][1:] - np.fmax.accumulate(stamps)[:-1]) / 1e6
    padded = np.pad(regular, 1)
    pause = (beyond > _PAUSE) & (steps < limits.PAUSE_SECONDS) & padded[:-2] & padded[2:]
    return np.concatenate([[0.0], np.cumsum(np.where(regular | pause, steps, usual))])
