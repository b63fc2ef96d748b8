"""Steps through 720p clips on a disk where every access takes 50 ms, and then on one that has vanished.

It needs Linux, a display and a C compiler.
"""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import median

from driving import Watcher, press, scratch_folder, wait, window_on, write_study
from footage import RATE, clip, copies
from measuring import note, seconds_for, verdict
from PySide6.QtCore import Qt
from stepping import STARTS, next_questions

_IMMEDIATE = 0.2  # seconds


def step_through(study: Path, label: str) -> None:
    with window_on(study) as window:
        wait(5)
        watcher = Watcher(window)
        times, _ = next_questions(window, watcher, STARTS[1:])
        figure = f"median {1000 * median(times):.0f} ms, longest {1000 * max(times):.0f} ms"
        verdict(f"slow disk, {label}: next question", figure, median(times) < _IMMEDIATE)
        window.player.pause()
        note(
            f"slow disk, {label}: a question that was not fetched",
            watcher.seconds_until(partial(window.selection.select, 4, play=False), STARTS[3].__eq__),
        )


def lose_the_disk(study: Path, gone: Path) -> None:
    with window_on(study) as window:
        watcher = Watcher(window)
        window.player.play()
        gone.touch()
        for key in [Qt.Key.Key_Down, Qt.Key.Key_Right, Qt.Key.Key_Space] * 8:
            press(window, key)
            wait(0.5)
        wait(2)
        print(f"vanished disk: the video pane says “{window.stage.video.problem}”")
        local = partial(window.selection.select, len(STARTS) + 1, play=False)
        note("vanished disk: a clip on another disk", watcher.seconds_until(local, (0).__eq__))
        freeze = watcher.longest_freeze
        verdict("vanished disk: the longest freeze", f"{1000 * freeze:.0f} ms", freeze < 0.5)
        window.selection.select(12)
        wait(1)
        note("vanished disk: closing the window", seconds_for(window.close))


def main() -> None:
    if "SLOW_FOLDER" in os.environ:
        study, scene = Path(sys.argv[1]), sys.argv[2]
        lose_the_disk(study, Path(os.environ["SLOW_GONE"])) if scene == "gone" else step_through(study, scene)
        return
    with scratch_folder() as folder:
        (remote := folder / "remote").mkdir()
        videos = copies(clip(720), remote, len(STARTS))
        study = write_study(folder, [*zip(videos, (start / RATE for start in STARTS), strict=True), (clip(240), 0)])
        source = Path(__file__).with_name("slow_disk.c")
        subprocess.run(["cc", "-shared", "-fPIC", "-O2", "-o", folder / "slow.so", source, "-ldl"], check=True)
        paths = {"LD_PRELOAD": "slow.so", "SLOW_FOLDER": "remote", "SLOW_GONE": "gone", "XDG_CACHE_HOME": "cache"}
        slow = os.environ | {name: str(folder.resolve() / path) for name, path in paths.items()}
        for scene in ("first time", "indexed", "gone"):
            subprocess.run([sys.executable, __file__, study, scene], env=slow, check=True, timeout=300)


if __name__ == "__main__":
    main()
