"""Times VideoReader against OpenCV at stepping back, and at seeking with nothing decoded beforehand."""

import random
from functools import partial
from pathlib import Path
from statistics import mean

import av
import cv2
from footage import FRAMES, clip
from measuring import faster, seconds_for, verdict

from cuelens.core.media import VideoReader

STEPS_BACK = range(439, 379, -1)
SEEKS = random.Random(0).sample(range(FRAMES), 30)


def opencv_read(capture: cv2.VideoCapture, number: int) -> None:
    capture.set(cv2.CAP_PROP_POS_FRAMES, number)
    assert capture.read()[0]


def opencv_mean(video: Path, numbers: list[int]) -> float:
    capture = cv2.VideoCapture(str(video))
    return mean(seconds_for(partial(opencv_read, capture, number)) for number in numbers)


def step_back(video: Path) -> float:
    with VideoReader(video) as reader:
        reader.frame(STEPS_BACK.start + 1)
        return mean(seconds_for(partial(reader.frame, number)) for number in STEPS_BACK)


def seek(video: Path) -> tuple[float, float]:
    """Ours and OpenCV's in turn. Each of ours has a new reader, so that no frame is at hand and no decoder is warm."""
    index, capture, times = VideoReader(video).index, cv2.VideoCapture(str(video)), []
    for number in SEEKS:
        with VideoReader(video, index=index) as reader:
            times.append(
                (seconds_for(partial(reader.frame, number)), seconds_for(partial(opencv_read, capture, number)))
            )
    return mean(ours for ours, _ in times), mean(theirs for _, theirs in times)


def wrong_frames(video: Path) -> int:
    with av.open(video) as file:
        in_order = enumerate(file.decode(video=0))
        right = {
            number: hash(frame.to_ndarray(format="rgb24").tobytes()) for number, frame in in_order if number in SEEKS
        }
    with VideoReader(video) as reader:
        return sum(hash(reader.frame(number).tobytes()) != right[number] for number in SEEKS)


def main() -> None:
    for height in (720, 1080):
        video = clip(height)
        faster(f"{height}p reader: step back", step_back(video), opencv_mean(video, list(STEPS_BACK)), 20)
        faster(f"{height}p reader: exact seek, cold", *seek(video), 1.3)
        wrong = wrong_frames(video)
        verdict(f"{height}p reader: wrong frames", f"{wrong} of {len(SEEKS)} differ from decoding in order", not wrong)


if __name__ == "__main__":
    main()
