"""Times the estimate of faces, and checks its measures on changed copies of real clips.

    python -m benchmarks.faces FOLDER

No threshold was set on neutral_to_smile.mp4 or interview.mp4.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np

from cuelens.core.estimating import weights
from cuelens.core.estimating.faces.engine import FaceTrack, find_faces
from cuelens.core.estimating.faces.model_files import WEIGHTS
from cuelens.core.estimating.faces.networks import FaceNetworks
from cuelens.core.media.orientation import Picture
from cuelens.core.media.video import VideoReader
from cuelens.core.tracks.face_measures import SMILING

_FLIPPED = ("head_yaw", "gaze_yaw")


def _resized(scale: float) -> Callable[[Picture], Picture]:
    def change(picture: Picture) -> Picture:
        size = [2 * round(side * scale / 2) for side in picture.shape[1::-1]]
        return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))

    return change


def _tilted(picture: Picture) -> Picture:
    height, width = picture.shape[:2]
    return np.asarray(cv2.warpAffine(picture, cv2.getRotationMatrix2D((width / 2, height / 2), 20, 1), (width, height)))


def _far_away(picture: Picture) -> Picture:
    return np.pad(_resized(0.4)(picture), ((100, 836), (1300, 364), (0, 0)), constant_values=90)


_CHANGES: dict[str, Callable[[Picture], Picture]] = {
    "mirrored": lambda picture: picture[:, ::-1],
    "half the size": _resized(0.5),
    "tilted by 20°": _tilted,
    "small in 1080p": _far_away,
    "dark": lambda picture: picture // 3,
    "1080p": _resized(3),
}


def _copy(video: Path, out: Path, change: Callable[[Picture], Picture]) -> Path:
    with VideoReader(video) as reader, av.open(out, "w") as file:
        stream = file.add_stream("libx264", rate=round(len(reader) / reader.duration), options={"preset": "veryfast"})
        stream.height, stream.width = change(reader.frame(0)).shape[:2]
        for number in range(len(reader)):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(change(reader.frame(number))))))
        file.mux(stream.encode(None))
    return out


def _timed(networks: FaceNetworks, video: Path, title: str) -> list[FaceTrack]:
    started, cpu_started = time.perf_counter(), time.process_time()
    faces = find_faces(networks, video)
    frames, seen = len(faces[0].times), ", ".join(f"{face.is_seen.mean():.0%}" for face in faces)
    rate, cpu_rate = frames / (time.perf_counter() - started), frames / (time.process_time() - cpu_started)
    print(f"{title}: {rate:.0f} frames a second ({cpu_rate:.0f} by CPU time); faces seen in {seen} of the frames")
    return faces


def main(people: Path) -> None:
    networks, smile = FaceNetworks(weights.fetch(WEIGHTS)), people / "neutral_to_smile.mp4"
    (face,) = _timed(networks, smile, smile.name)
    print(
        f"  smile: {face.measures['smile'][:10].mean():.2f} at rest, {face.measures['smile'][30:60].mean():.2f} after"
    )
    with TemporaryDirectory() as folder:
        for title, change in _CHANGES.items():
            (other,) = _timed(networks, _copy(smile, Path(folder, "copy.mp4"), change), title)
            differences = {
                name: np.abs(values * (-1 if title == "mirrored" and name in _FLIPPED else 1) - face.measures[name])
                for name, values in other.measures.items()
            }
            words = (f"{name} {np.nanmean(gaps):.3f}" for name, gaps in differences.items() if np.isfinite(gaps).any())
            print("  mean difference:", ", ".join(words))
    _timed(networks, people / "interview.mp4", "interview.mp4")
    talkers = [find_faces(networks, video)[0].measures["smile"] for video in sorted((people / "grid").glob("*.mpg"))]
    speech = np.concatenate(talkers)
    highest, share = np.nanmax(speech), (speech >= SMILING).mean()
    print(f"GRID's talkers: the highest smile is {highest:.2f}, and {share:.0%} of the frames count as one")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
