"""Times the program's start: until the list and the answers respond, and until every pane is drawn.

Each start is a new process, timed from outside, and is the program's environment `main`. It needs a display.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from measuring import verdict, within

from cuelens.core.demo import write_demo

_BARE = """
import os
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QMainWindow

class Window(QMainWindow):
    def paintEvent(self, event):
        QTimer.singleShot(0, lambda: (print("responds", flush=True), os._exit(0)))

application, window = QApplication([]), Window()
window.resize(1366, 768)
window.show()
application.exec()
"""
_WATCHED = """
import os, resource, sys, threading, time

def watch():
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    def look(responded=[]):
        for window in getattr(sys.modules.get("cuelens.app.window.main_window"), "open_windows", ()):
            handle, stage = window.windowHandle(), window.stage
            if not responded and handle and handle.isExposed() and window.answers.cards:
                responded.append(QTimer.singleShot(0, lambda: print("responds", flush=True)))
            elif responded and (stage.body.rendering or stage.body.isHidden()) and window.settled:
                window.repaint()
                print("drawn", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, flush=True)
                os._exit(0)

    timer = QTimer(QApplication.instance(), interval=10)
    timer.timeout.connect(look)
    timer.start()

from cuelens.app import cli, startup

def application(*arguments, start_qt=startup.application):
    running = start_qt(*arguments)
    watch()
    return running

startup.application = application
cli.main()
"""


def start(program: str, home: str, *arguments: str) -> dict[str, float]:
    """Runs a program. Returns the seconds until it printed "responds" and "drawn", and its peak "memory" in MB."""
    environment = {f"XDG_{kind}_HOME": str(Path(home, kind)) for kind in ("CONFIG", "DATA", "STATE")}
    environment["PYTHONDONTWRITEBYTECODE"] = ""  # an installed program is compiled; the first round is not counted
    started, figures = time.perf_counter(), {}
    command = [sys.executable, "-c", program, *arguments]
    with subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or ():
            word, *kilobytes = line.split()
            figures[word] = time.perf_counter() - started
            figures["memory"] = sum(map(int, kilobytes)) / 1024
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("large", nargs="?", help="a large study, to open beside the demo")
    parser.add_argument("--times", type=int, default=7)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        kinds = {"bare": [_BARE, home], "demo": [_WATCHED, home, str(write_demo(Path(home, "demo.cuelens")))]}
        if arguments.large:
            kinds["large"] = [_WATCHED, home, arguments.large]
        rounds = [{kind: start(*command) for kind, command in kinds.items()} for _ in range(arguments.times + 1)][1:]

    def typical(kind: str, word: str) -> float:
        return median(timings[kind][word] for timings in rounds)

    within("start, until list and answers respond", typical("demo", "responds"), typical("bare", "responds"), 4)
    within("start, until every pane is drawn", typical("demo", "drawn"), typical("bare", "responds"), 9)
    if arguments.large:
        within("open the large study, against the demo", typical("large", "responds"), typical("demo", "responds"), 2)
        memory = typical("large", "memory")
        verdict("its memory", f"{memory:.0f} MB, and {typical('demo', 'memory'):.0f} MB for the demo", memory < 600)


if __name__ == "__main__":
    main()
