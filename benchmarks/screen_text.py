"""Measures how often text on screen is found, and how quickly.

Give it clips that show no text, and others that do. It also draws captions that stay for one second onto copies of
the first kind, in English, Chinese and Russian, which the recogniser cannot read.
"""

import argparse
import random
import subprocess
import tempfile
import time
from pathlib import Path

import av
import numpy as np
from measuring import finish
from PIL import Image, ImageDraw, ImageFont

from cuelens.core.measuring.protocol import MeasureTools
from cuelens.core.measuring.screen_text.lines import ClipText
from cuelens.core.measuring.screen_text.measure import text_in
from cuelens.core.media import VideoReader
from cuelens.core.media.footage import Footage
from cuelens.core.media.index import build_index
from cuelens.core.workers.process import WorkerPool
from cuelens.core.workers.progress import ProgressReporter

_CAPTIONS = {  # by the language's code
    "en": ["The next morning", "Part two", "Where did you put the keys?", "THE END", "Wait", "Three years later"],
    "zh-cn": ["第二天早上", "你把钥匙放在哪里了", "三年以后", "再见", "我们回家吧"],
    "ru": ["На следующее утро", "Где ключи?", "Три года спустя", "Часть вторая"],
}
_RATE, _MAX_SECONDS = 10, 5


def write_with_caption(source: Path, out: Path, caption: str, language: str, rng: random.Random) -> None:
    """Copies the start of a clip, with the caption at a random place, size and second."""
    font_file = subprocess.check_output(["fc-match", "-f", "%{file}", f"sans:lang={language}"], text=True)
    with VideoReader(source, cache_bytes=0) as reader, av.open(str(out), "w") as container:
        height, width = (side // 2 * 2 for side in reader.frame(0, (1280, 720)).shape[:2])
        stream = container.add_stream("libx264", _RATE, {"preset": "veryfast", "crf": "26"})
        stream.width, stream.height = width, height
        count = int(_RATE * min(reader.duration, _MAX_SECONDS))
        first = rng.randrange(max(1, count - _RATE))
        font = ImageFont.truetype(font_file, round(rng.uniform(0.035, 0.08) * min(width, height)))
        place = rng.uniform(0, max(0, width - font.getlength(caption))), rng.uniform(0.05, 0.85) * height
        fill, outline = rng.choice([("white", "black"), ("yellow", "black"), ("black", "white")])
        for number in range(count):
            image = Image.fromarray(reader.frame(reader.index_at(number / _RATE), (1280, 720))[:height, :width])
            if first <= number < first + _RATE:
                ImageDraw.Draw(image).text(place, caption, fill, font, stroke_width=1, stroke_fill=outline)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(image))))
        container.mux(stream.encode())


def read(path: Path, tools: MeasureTools) -> ClipText:
    index = build_index(path)
    return finish(text_in(Footage(path, index, 0.0), range(index.frame_count), tools))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("without_text", nargs="+", type=Path)
    parser.add_argument("--with-text", nargs="*", type=Path, default=[])
    arguments, rng = parser.parse_args(), random.Random(0)
    with WorkerPool() as workers, tempfile.TemporaryDirectory() as scratch:
        tools = MeasureTools(workers, ProgressReporter())
        read(arguments.without_text[0], tools)  # loads the networks
        started, paths = time.perf_counter(), [*arguments.without_text, *arguments.with_text]
        for title, group in (("Without text", arguments.without_text), ("With text", arguments.with_text)):
            found = {path.name: text.words for path in group if (text := read(path, tools)).has_text}
            print(f"{title}: found in {len(found)} of {len(group)} clips. {found}")
        seconds = time.perf_counter() - started
        print(f"{sum(build_index(path).duration for path in paths) / seconds:.1f} times as fast as the clips play.")
        for language, captions in _CAPTIONS.items():
            seen = exact = 0
            for number, source in enumerate(arguments.without_text):
                caption, copy = rng.choice(captions), Path(scratch, f"{language}-{number}.mp4")
                write_with_caption(source, copy, caption, language, rng)
                text = read(copy, tools)
                seen += text.has_text
                exact += caption.replace(" ", "") in text.words.replace(" ", "")
            print(f"Captions in {language}: of {len(arguments.without_text)}, {seen} found and {exact} read exactly.")


if __name__ == "__main__":
    main()
