"""Plays 1080p30 with a body, lanes and sound in the real window, and counts the frames that were never painted.

It needs a display and a sound device, which may be PulseAudio's null sink.
It runs with OpenGL and without, unless CUELENS_OPENGL says which.
"""

import argparse
import os
import subprocess
import sys

from driving import Watcher, scratch_folder, wait, window_on, write_study
from footage import RATE, clip
from measuring import verdict
from PySide6.QtCore import QEventLoop

from cuelens.app.window.main_window import MainWindow
from cuelens.core.inference.model import Model
from cuelens.core.inference.setup import MAX_FRAMES, Setup


def start_asking(window: MainWindow, model: str) -> None:
    """Returns once the model is loaded, and has begun on more frames than it can look at while the clip plays."""
    task, loop = window.asker.ask(Setup(Model(model), MAX_FRAMES), 1, ""), QEventLoop()
    window.asker.queue.changed.connect(loop.quit)
    while task.is_open and not task.status.startswith("Looking"):
        loop.exec()
    assert task.is_open, task.status


def play(height: int, beside: str | None) -> None:
    with scratch_folder() as folder, window_on(write_study(folder, [(clip(height), 0)]), size=None) as window:
        if beside:
            start_asking(window, beside)
        watcher, seconds = Watcher(window), int(window.scene.tracks.end)  # for as long as there is a body
        window.player.set_looping(False)
        window.player.play()
        sounding = []
        while window.clock.time < seconds:
            wait(0.25)
            sounding.append(window.player.sound.active or window.clock.time > seconds - 1)  # the sound ends about there
        frames, sounded = seconds * RATE, all(sounding)
        dropped = len(set(range(1, frames)) - {number for number, _ in watcher.frames})
        verdict(
            f"{height}p at {window.width()}x{window.height()}, body by {' and '.join(set(watcher.bodies.values()))}",
            f"{dropped} of {frames} frames dropped, {len(watcher.bodies) / seconds:.0f} bodies a second, "
            + ("with sound" if sounded else "NO SOUND"),
            sounded and dropped < frames / 100,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--height", type=int, default=1080)
    parser.add_argument("--beside", metavar="MODEL", help="play while this model, which must be downloaded, answers")
    arguments = parser.parse_args()
    if "CUELENS_OPENGL" in os.environ:
        play(arguments.height, arguments.beside)
    else:
        for setting in "10":
            subprocess.run([sys.executable, *sys.argv], env=os.environ | {"CUELENS_OPENGL": setting}, check=True)


if __name__ == "__main__":
    main()
