"""Loading the small networks. They run on the CPU, where they take far less time than Whisper."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import onnxruntime

from cuelens.core.errors import first_line
from cuelens.core.workers.errors import ModelUnavailable


@contextmanager
def loading(path: Path, name: str) -> Iterator[None]:
    """Try the network inside it too: a user's file may hold another one."""
    try:
        yield
    except Exception as error:  # the runtimes' errors share no other class
        raise ModelUnavailable(f"{path} could not be loaded as {name}. ({first_line(error)})") from error


def session(path: Path) -> Any:
    options = onnxruntime.SessionOptions()
    threads = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = int(threads) if threads.isdigit() else 0
    options.log_severity_level = 4
    # Several runtimes take turns, and a waiting one must not keep the cores busy.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
