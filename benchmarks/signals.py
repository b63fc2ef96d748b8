"""Pans and plays a clip that has a signal of a million samples, and the same clip without it as the baseline.

It counts the frames that were never painted while the clip plays and the timeline is dragged to and fro, times each
step of that drag, and looks at every zoom for a spike of one sample.
"""

import argparse
import math
import time
from pathlib import Path

import numpy as np
from driving import Watcher, scratch_folder, wait, window_on, write_study
from footage import FRAMES, RATE, clip, copies
from measuring import verdict
from PySide6.QtCore import QTimer

from cuelens.app.window.main_window import MainWindow
from cuelens.core.tracks import write_signals
from cuelens.core.tracks.signals import Signal
from cuelens.viewers.common import theme

_SECONDS = FRAMES / RATE
_PLAYED = 12  # seconds
_DRAG_MS = 16  # between two moves of the pointer


def write_signal(video: Path, count: int) -> float:
    """Writes noise with gaps and one spike beside a video, and returns the spike's time."""
    times, generator = np.linspace(0, _SECONDS, count, endpoint=False), np.random.default_rng(0)
    values = np.sin(times) + generator.normal(0, 0.3, count)
    values[(times % 7) > 6.5] = np.nan
    values[spike := count * 3 // 7 + 1] = 6
    write_signals(video.with_suffix(".signals.h5"), [Signal("noise", times, values)])
    return float(times[spike])


def pan(window: MainWindow) -> None:
    """Makes one step of a drag to and fro. Nine tenths of the clip are in view, so nearly all samples are drawn."""
    start = 0.05 * _SECONDS * (1 + math.sin(3 * time.perf_counter()))
    window.stage.timeline.show_span(min(start, window.clock.time), 0.9 * _SECONDS)


def step_seconds(window: MainWindow) -> float:
    """Returns the median processor time that it takes to draw the whole timeline after a step of the drag."""
    steps = []
    for _ in range(100):
        started = time.thread_time()
        pan(window)
        window.stage.timeline.repaint()
        steps.append(time.thread_time() - started)
    return float(np.median(steps))


def dropped_frames(window: MainWindow) -> int:
    """Returns how many frames were never painted while the clip played and the timeline was dragged."""
    watcher = Watcher(window)
    dragging = QTimer(interval=_DRAG_MS)
    dragging.timeout.connect(lambda: pan(window))
    window.player.set_looping(False)
    window.player.play()
    dragging.start()
    while window.clock.time < _PLAYED + 0.5:
        wait(0.25)
    dragging.stop()
    window.player.pause()
    return len(set(range(1, _PLAYED * RATE)) - {number for number, _ in watcher.frames})


def zooms_with_spike(window: MainWindow, spike: float) -> list[bool]:
    """Returns, for zooms from the whole clip to the closest, whether the plot is inked near its top at the spike."""
    timeline, seen = window.stage.timeline, []
    window.player.seek(0)
    for length in np.geomspace(_SECONDS, 0.25, 40).tolist():
        timeline.show_span(spike - 0.37 * length, length)
        box = next(box for lane, box in timeline.boxes() if lane.title == "noise")
        image, x, ink = timeline.grab().toImage(), int(timeline.axis.x(spike)), theme.colour("series")
        ratio = image.devicePixelRatio()
        near = (image.pixelColor(int((x + side) * ratio), int((box.top() + 6) * ratio)) for side in (-0.5, 0.5, 1.5))
        seen.append(any(abs(pixel.blue() - ink.blue()) < 30 for pixel in near))
    return seen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=1_000_000)
    parser.add_argument("--height", type=int, default=720)
    arguments = parser.parse_args()
    for count in (0, arguments.samples):
        with scratch_folder() as folder:
            (video,) = copies(clip(arguments.height), folder, 1)
            spike = write_signal(video, count) if count else None
            with window_on(write_study(folder, [(video, 0)])) as window:
                dropped, step = dropped_frames(window), step_seconds(window)
                verdict(
                    f"Playing and panning with {f'{count:,} samples' if count else 'no signal (the baseline)'}",
                    f"{dropped} of {_PLAYED * RATE} frames dropped; {1000 * step:.1f} ms to draw a step",
                    not dropped,
                )
                if spike is not None:
                    seen = zooms_with_spike(window, spike)
                    verdict("A spike of one sample", f"visible at {sum(seen)} of {len(seen)} zooms", all(seen))


if __name__ == "__main__":
    main()
