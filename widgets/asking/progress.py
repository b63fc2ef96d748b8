"""How far a task has got, in words and as a bar."""

from PySide6.QtWidgets import QProgressBar

from ...core.inference.downloads import size_words
from ...core.text import duration_words
from ...viewers.state.queue import Task

_STEPS = 1000


def status_of(task: Task) -> str:
    if task.state == "waiting":
        return "Waiting for its turn"
    if task.download:
        return f"Downloading, {size_words(task.download[0])} of {size_words(task.download[1])}"
    left = None if task.status.startswith("Loading") else task.seconds_left
    is_counted = bool(task.total) and not task.is_pressing
    words = [
        f"{task.done:,} of {task.total:,} done" * is_counted,
        f"about {duration_words(left)} left" if left else "",
        task.status or "Starting",
    ]
    return ", ".join(filter(None, words[:2])) + ". " * is_counted + words[2]


def show_progress(bar: QProgressBar, task: Task) -> None:
    done, total = task.download or (task.done + task.share, task.total)
    bar.setMaximum(_STEPS if total or task.state == "waiting" else 0)
    bar.setValue(int(_STEPS * done / total) if total else 0)
