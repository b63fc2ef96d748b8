"""A 35 s window of a 20-minute pose at 240 Hz, against a file of those 35 s, in each format that such poses come in."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from measuring import note, seconds_for, within

from cuelens.core.tracks import PoseTrack, read_pose, write_pose
from cuelens.core.tracks.pose import Points
from cuelens.core.tracks.readers.joint_orders import XSENS

RATE, LENGTH, WINDOW = 240, 20 * 60, 35
STARTS = range(30, LENGTH - WINDOW, 120)


def write_hdf5(path: Path, joints: Points) -> None:
    write_pose(path, [PoseTrack(np.arange(len(joints)) / RATE, joints, list(XSENS))])


def write_nymeria(save: Callable[..., None], path: Path, joints: Points) -> None:
    stamps = np.arange(len(joints)) * 1_000_000 // RATE
    save(path, segment_tXYZ=joints.reshape(len(joints), -1).astype(np.float64), timestamps_us=stamps, frameRate=RATE)


FORMATS: dict[str, tuple[str, Callable[[Path, Points], None]]] = {
    "HDF5": (".h5", write_hdf5),
    "Nymeria": (".npz", partial(write_nymeria, np.savez)),
    "Nymeria, compressed": (".npz", partial(write_nymeria, np.savez_compressed)),
}


def main() -> None:
    steps = np.random.default_rng(0).normal(0, 1e-4, (LENGTH * RATE, len(XSENS), 3))
    joints = (np.cumsum(steps, axis=0) + np.linspace(0, 1.7, len(XSENS))[:, None]).astype(np.float32)
    for name, (ending, write) in FORMATS.items():
        with tempfile.TemporaryDirectory() as folder:
            write(long := Path(folder, f"long{ending}"), joints)
            write(short := Path(folder, f"short{ending}"), joints[: WINDOW * RATE])
            time.sleep(2.1)  # nothing is kept of a file that has only just been written
            note(f"pose, {name}: the first opening", seconds_for(partial(read_pose, long, (0, WINDOW))))
            ours = median(seconds_for(partial(read_pose, long, (start, start + WINDOW))) for start in STARTS)
            within(f"pose, {name}: a window", ours, median(seconds_for(partial(read_pose, short)) for _ in STARTS), 2)


if __name__ == "__main__":
    main()
