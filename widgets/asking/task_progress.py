"""How far a task has got, in words and as a bar."""

from PySide6.QtWidgets import QProgressBar

from cuelens.core.text import format_duration
from cuelens.core.workers.downloads import format_size
from cuelens.viewers.state.model_queue import ModelTask

_STEPS = 1000


def status_of(task: ModelTask) -> str:
    if task.state == "waiting":
        return "Waiting for its turn"
    if task.download:
        return f"Downloading, {format_size(task.download[0])} of {format_size(task.download[1])}"
    left = None if task.status.startswith("Loading") else task.seconds_left
    is_counted = bool(task.total) and not task.is_pressing
    words = [
        f"{task.done:,} of {task.total:,} done" * is_counted,
        f"about {format_duration(left)} left" if left else "",
        task.status or "Starting",
    ]
    return ", ".join(filter(None, words[:2])) + ". " * is_counted + words[2]


def show_progress(bar: QProgressBar, task: ModelTask) -> None:
    done, total = task.download or (task.done + task.share, task.total)
    bar.setMaximum(_STEPS if total or task.state == "waiting" else 0)
    bar.setValue(int(_STEPS * done / total) if total else 0)
