"""From a key or the pointer to the painted frame, in the real window with a body and all lanes, against OpenCV."""

import random
import time
from functools import partial
from pathlib import Path
from statistics import mean

import cv2
from driving import Watcher, press, scratch_folder, wait, window_on, write_study
from footage import FRAMES, RATE, clip, copies
from measuring import faster, note, seconds_for
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from seeking import SEEKS, STEPS_BACK, opencv_mean, opencv_read

from cuelens.app.window.main_window import MainWindow
from cuelens.app.window.snapshot import settle

STARTS = random.Random(1).sample(range(20 * RATE), 16)


def step_back(window: MainWindow, watcher: Watcher) -> float:
    """Each key follows the last picture at once."""
    window.player.stop_at((STEPS_BACK.start + 1) / RATE)
    settle(window)
    return mean(watcher.seconds_until(partial(press, window, Qt.Key.Key_Left), number.__eq__) for number in STEPS_BACK)


def seek(window: MainWindow, watcher: Watcher) -> float:
    times = []
    for number in SEEKS:
        times.append(watcher.seconds_until(partial(window.player.stop_at, number / RATE), number.__eq__))
        settle(window)
    return mean(times)


def scrub(window: MainWindow, watcher: Watcher) -> tuple[float, float]:
    """The mean time to a nearer picture, and to the exact one, for jumps of the pointer with its button held."""
    timeline, times = window.stage.timeline, []
    timeline.fit()
    height = round(next(box for lane, box in timeline.boxes() if lane.title == "Video").center().y())
    points = [QPoint(round(timeline.axis.x((FRAMES - 1 - number) / RATE)), height) for number in SEEKS]
    QTest.mousePress(timeline, Qt.MouseButton.LeftButton, pos=points[-1])
    for point in points:
        settle(window)
        before = window.player.frame
        assert before
        started = time.perf_counter()
        exact = watcher.seconds_until(partial(QTest.mouseMove, timeline, point), partial(_is_wanted, window))
        times.append((next((at for number, at in watcher.frames if number != before.number), started) - started, exact))
    QTest.mouseRelease(timeline, Qt.MouseButton.LeftButton, pos=points[-1])
    return mean(first for first, _ in times), mean(exact for _, exact in times)


def _is_wanted(window: MainWindow, number: int) -> bool:
    return number == window.player.view_playbacks[0].wanted


def next_questions(window: MainWindow, watcher: Watcher, starts: list[int]) -> tuple[list[float], list[float]]:
    """The times to the exact frame, and to the question, answers and lanes too. Each clip plays until the next key."""
    exact, whole = [], []
    for start in starts:
        wait(1)
        started = time.perf_counter()
        exact.append(watcher.seconds_until(partial(press, window, Qt.Key.Key_Down), start.__eq__))
        watcher.seconds_until(window.stage.video.update, lambda _: not window.scene.loading)
        whole.append(time.perf_counter() - started)
    return exact, whole


def opencv_open_and_read(video: Path, number: int) -> None:
    opencv_read(cv2.VideoCapture(str(video)), number)


def main() -> None:
    for height in (720, 1080):
        with scratch_folder() as folder:
            videos = copies(clip(height), folder, len(STARTS))
            back, anywhere = opencv_mean(videos[0], list(STEPS_BACK)), opencv_mean(videos[0], SEEKS)
            pairs = list(zip(videos, STARTS, strict=True))
            opening = mean(seconds_for(partial(opencv_open_and_read, *pair)) for pair in pairs[1:])
            with window_on(write_study(folder, [(video, start / RATE) for video, start in pairs])) as window:
                watcher, name = Watcher(window), f"{height}p window"
                wait(3)
                faster(f"{name}: step back", step_back(window, watcher), back, 20)
                faster(f"{name}: exact seek", seek(window, watcher), anywhere, 1.3)
                first, exact = scrub(window, watcher)
                faster(f"{name}: first picture while scrubbing", first, anywhere, 10)
                note(f"{name}: and the exact one", exact)
                following, whole = map(mean, next_questions(window, watcher, STARTS[1:]))
                faster(f"{name}: next question, on another clip", following, opening, 5)
                note(f"{name}: and its answers and lanes", whole)


if __name__ == "__main__":
    main()
