"""Plays 1080p30 with a body and the lanes in the real window, and counts the frames that were never painted.

It needs a display. CUELENS_OPENGL=0 measures the body without OpenGL.
"""

import argparse
import tempfile
from pathlib import Path

import av
import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QObject

from cuelens.app.launch import application
from cuelens.app.snapshot import settle
from cuelens.app.window import MainWindow
from cuelens.core.importing import import_files
from cuelens.core.inference.setup import MOST_FRAMES, Model, Setup
from cuelens.core.media import VideoReader
from cuelens.resources import FOLDER
from cuelens.viewers import theme


def write_clip(folder: Path, height: int) -> Path:
    """The demo's conversation at 30 frames a second, with grain so that it costs as much to decode as real footage."""
    source = FOLDER / "demo" / "clips" / "conversation.mp4"
    for ending in (".h5", ".vtt"):
        (folder / f"clip{ending}").write_bytes(source.with_suffix(ending).read_bytes())
    grain = np.random.default_rng(0).integers(0, 14, (7, 432, 768, 1), np.uint8)
    with VideoReader(source) as reader, av.open(source) as original, av.open(folder / "clip.mp4", "w") as file:
        video = file.add_stream(
            "libx264",
            rate=30,
            options={"preset": "veryfast", "g": "250", "bf": "3", "b": f"{8 * (height / 1080) ** 2:.2f}M"},
        )
        assert isinstance(video, av.VideoStream)
        video.width, video.height = height * 16 // 18 * 2, height
        sound = file.add_stream_from_template(original.streams.audio[0])
        for packet in original.demux(audio=0):
            if packet.size:
                packet.stream = sound
                file.mux(packet)
        for number in range(int(reader.duration * 30)):
            picture = np.minimum(reader.frame(reader.index_at(number / 30)), 240) + grain[number % 7]
            file.mux(video.encode(av.VideoFrame.from_ndarray(picture)))
        file.mux(video.encode(None))
    return folder / "clip.mp4"


class Painted(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self.frames: set[int] = set()
        self.bodies: set[float] = set()
        window.stage.video.installEventFilter(self)
        window.stage.body.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        frame, shot = self._window.player.frame, self._window.stage.body.shot
        if event.type() == QEvent.Type.Paint and frame and shot:
            self.frames.add(frame.number) if watched is self._window.stage.video else self.bodies.add(shot.time)
        return False


def start_asking(window: MainWindow, model: str, video: Path) -> None:
    """Returns once the model is loaded, and has begun on more frames than it can look at while the clip plays."""
    table = video.with_name("questions.csv")
    table.write_text(f"id,video,question\nq,{video.name},What happens?\n")
    import_files(window.selection.study.path, [table])
    window.selection.reload()
    window.selection.select(1, play=False)
    settle(window)
    task, loop = window.asker.ask(Setup(Model(model), MOST_FRAMES), 1, ""), QEventLoop()
    window.asker.queue.changed.connect(loop.quit)
    while task.is_open and not task.status.startswith("Looking"):
        loop.exec()
    assert task.is_open, task.status


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--height", type=int, default=1080)
    parser.add_argument("--beside", metavar="MODEL", help="play while this model, which must be downloaded, answers")
    arguments = parser.parse_args()
    application()
    theme.apply("dark")
    with tempfile.TemporaryDirectory() as scratch:
        import_files(study := Path(scratch, "s.cuelens"), [video := write_clip(Path(scratch), arguments.height)])
        window = MainWindow(study)
        window.start_at(window.screen().size())
        window.show()
        settle(window)
        if arguments.beside:
            start_asking(window, arguments.beside, video)
        painted, loop = Painted(window), QEventLoop()
        window.player.set_looping(False)
        window.player.play()
        window.clock.changed.connect(loop.quit)
        loop.exec()
        footage, shot = window.scene.footage, window.stage.body.shot
        assert footage and shot
        dropped = len(set(range(1, len(footage.index.times))) - painted.frames)
        print(f"window {window.width()}x{window.height()}, body by {shot.drawn_by}")
        print(f"{dropped} of {len(footage.index.times)} frames dropped")
        print(f"{len(painted.bodies) / window.clock.duration:.1f} bodies a second")
        window.close()


if __name__ == "__main__":
    main()
