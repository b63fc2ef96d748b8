"""Makes the clips that speed is measured on: H.264 at 30 frames a second, with B-frames and 250-frame groups."""

import os
import shutil
from pathlib import Path

import av
import numpy as np

from cuelens.core.folders import atomic_write
from cuelens.core.media import VideoReader
from cuelens.resources import FOLDER

KEPT = Path(__file__).parents[1] / "build" / "bench"  # they take a minute to make
RATE, FRAMES = 30, 750
_SOURCE = FOLDER / "demo" / "clips" / "conversation.mp4"
_TRACKS = (".h5", ".vtt")


def clip(height: int) -> Path:
    """The demo's conversation, with its sound, bodies and speakers beside it."""
    path = KEPT / f"{height}p.mp4"
    if not path.exists():
        KEPT.mkdir(parents=True, exist_ok=True)
        for ending in _TRACKS:
            shutil.copyfile(_SOURCE.with_suffix(ending), path.with_suffix(ending))
        with atomic_write(path) as partial:
            _write(partial, height)
    return path


def copies(video: Path, folder: Path, count: int) -> list[Path]:
    """As hard links, so the folder must be under KEPT."""
    made = [folder / f"clip{number:03}.mp4" for number in range(count)]
    for copy in made:
        for ending in (".mp4", *_TRACKS):
            os.link(video.with_suffix(ending), copy.with_suffix(ending))
    return made


def _write(path: Path, height: int) -> None:
    """With grain, so that it costs as much to decode as real footage. 1080p has 8 Mbit/s."""
    grain = np.random.default_rng(0).integers(0, 14, (7, 432, 768, 1), np.uint8)
    options = {
        "preset": "veryfast",
        "x264-params": "keyint=250:min-keyint=250:scenecut=0:bframes=3",
        "b": f"{8 * (height / 1080) ** 2:.2f}M",
    }
    with VideoReader(_SOURCE) as reader, av.open(_SOURCE) as original, av.open(path, "w") as file:
        video = file.add_stream("libx264", rate=RATE, options=options)
        assert isinstance(video, av.VideoStream)
        video.codec_context.width, video.codec_context.height = height * 16 // 18 * 2, height
        sound = file.add_stream_from_template(original.streams.audio[0])
        for packet in original.demux(audio=0):
            if packet.size:
                packet.stream = sound
                file.mux(packet)
        for number in range(FRAMES):
            picture = reader.frame(reader.index_at(number / RATE % reader.duration))
            file.mux(video.encode(av.VideoFrame.from_ndarray(np.minimum(picture, 240) + grain[number % 7])))
        file.mux(video.encode(None))
