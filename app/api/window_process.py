"""Starts a study's window as a process of its own, and tells whether that still runs."""

import os
import subprocess
import sys
from pathlib import Path

import psutil

from cuelens.app.mailbox import LOG, OWNER, Mailbox, MailboxOwner
from cuelens.core.errors import CueLensError

_CLOCK_SLACK = 5.0  # seconds by which the system may misstate when a process began
# This starts the window and ends at once. So the window is not the caller's child, and a kernel or an editor that ends
# its children or its process group leaves the window alone. On Windows it also leaves the caller's job, where it may.
_STARTER = """
import subprocess as s, sys
def start(**how):
    return s.Popen(sys.argv[1:], stdin=s.DEVNULL, stdout=s.DEVNULL, **how)
if sys.platform != "win32":
    window = start(start_new_session=True)
else:
    flags = s.CREATE_NO_WINDOW | s.CREATE_NEW_PROCESS_GROUP
    try:
        window = start(creationflags=flags | s.CREATE_BREAKAWAY_FROM_JOB)
    except OSError:
        window = start(creationflags=flags)
print(window.pid)
"""


def start_window(study: Path, mailbox: Mailbox) -> None:
    """Starts the window and makes it the mailbox's owner, without waiting for it to open. It may raise OSError."""
    command = [sys.executable, "-P", "-m", "cuelens.app", "open", str(study)]
    with (mailbox.folder / LOG).open("wb") as log:
        started = subprocess.run(
            [sys.executable, "-I", "-S", "-c", _STARTER, *command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            env=qt_environment(),
            check=False,
        )
    if started.returncode:
        raise CueLensError(f"The window could not be started. {start_problem(mailbox)}")
    pid, owner = int(started.stdout), mailbox.owner
    if owner is None or owner.pid != pid:  # else the window has been quicker, and has claimed the mailbox itself
        mailbox.write(OWNER, MailboxOwner.of(pid)._asdict())


def is_running(owner: MailboxOwner) -> bool:
    """Returns whether the owner's process is still there, and is not another one that has since got its pid."""
    try:
        process = psutil.Process(owner.pid)
        return bool(process.status() != psutil.STATUS_ZOMBIE and process.create_time() < owner.since + _CLOCK_SLACK)
    except psutil.Error:
        return False


def start_problem(mailbox: Mailbox) -> str:
    """Returns the last words of a window that has ended before it opened."""
    try:
        lines = (mailbox.folder / LOG).read_text(errors="replace").split("\n")
    except OSError:
        lines = []
    return " ".join([*[line for line in lines if line.strip()][-4:], "`cuelens doctor` checks what it needs."])


def qt_environment() -> dict[str, str]:
    """Returns the environment for a process that loads Qt.

    Importing the desktop OpenCV points Qt's variables at that library's own Qt, with which ours would not start.
    """
    return {
        name: value
        for name, value in os.environ.items()
        if not (name.startswith("QT_QPA_") and "cv2" in Path(value).parts)
    }
