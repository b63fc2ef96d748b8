"""Plays a clip of beeps in the real window, records the sound server's output, and prints what it found.

It runs as a program, because Qt picks its sound server once per process.
"""

import json
import os
import random
import signal
import subprocess
import sys
import threading
import time

import numpy as np
from PySide6.QtCore import QEventLoop, QTimer

from cuelens.app.startup import application
from cuelens.app.window.main_window import MainWindow
from cuelens.app.window.snapshot import settle

from .clips import BEEP_EVERY, number_on, pitch_of, pixels

RATE = 48_000


class Recorder:
    def __init__(self):
        command = [
            "parec",
            "-d",
            "null.monitor",
            "--format=s16le",
            f"--rate={RATE}",
            "--channels=1",
            "--latency-msec=4",
        ]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0)
        self.blocks = []
        threading.Thread(target=self.record, daemon=True).start()

    def record(self):
        while data := self.process.stdout.read(65536):
            self.blocks.append((time.monotonic(), np.frombuffer(data, np.int16)))

    def beeps_since(self, start):
        """When each began to be played, its pitch and its level."""
        blocks = [block for block in self.blocks if block[0] >= start]
        samples = np.concatenate([samples for _, samples in blocks]).astype(float)
        times = np.concatenate([arrived - np.arange(len(samples), 0, -1) / RATE for arrived, samples in blocks])
        loud = np.flatnonzero(np.abs(samples) > 600)
        onsets = loud[np.diff(loud, prepend=-RATE) > RATE // 50]
        return [
            (times[at], int(pitch_of(samples[at : at + 900])), np.abs(samples[at : at + 900]).max()) for at in onsets
        ]


def wait(seconds):
    loop = QEventLoop()
    QTimer.singleShot(round(seconds * 1000), loop.quit)
    loop.exec()


def main(study, server):
    application("offscreen")
    window, recorder = MainWindow(study), Recorder()
    window.show()
    settle(window)
    player, shown = window.player, {}
    player.shown.connect(lambda: shown.setdefault(number_on(pixels(player.frame.image)), time.monotonic()))
    while len(recorder.blocks) < 50:
        wait(0.1)

    def play(start, until):
        """The beeps heard, each with how long after its picture."""
        player.seek(start)
        wait(0.03)  # what was playing has ended
        began = time.monotonic()
        shown.clear()
        while window.clock.time < until:
            wait(0.01)
        wait(0.03)
        heard = []
        for at, pitch, level in recorder.beeps_since(began):
            number = round((pitch - 600) / 100)
            picture = shown.get(round(number * BEEP_EVERY * 25))
            heard.append({"beep": number, "pitch": pitch, "level": level, "late": picture and at - picture})
        return heard

    try:
        player.play()
        found = {"seeks": [], "speeds": {}}
        for number in random.Random(0).choices(range(1, 24), k=50):
            found["seeks"].append([number, play(number * BEEP_EVERY - 0.2, number * BEEP_EVERY + 0.12)])
        found["through"] = play(0.2, 9.35)
        found["led"] = player.sound.active
        for speed in (0.25, 2):
            player.set_speed(speed)
            found["speeds"][speed] = play(1.8, 2.15)
        player.set_speed(1)
        player.set_volume(0.5)
        found["softer"] = play(1.8, 2.15)
        player.set_volume(0.5, muted=True)
        found["muted"] = play(1.8, 2.15)
        os.kill(int(server), signal.SIGTERM)
        while window.clock.time < 4.5:  # the picture goes on when the server has gone
            wait(0.05)
        print(json.dumps(found))
    finally:
        recorder.process.terminate()
        window.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
