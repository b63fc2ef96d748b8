"""Loads networks into ONNX Runtime. Importing this module loads that, so only worker processes do."""

import os
from pathlib import Path
from typing import Any

import onnxruntime


def onnx_session(path: Path) -> Any:
    """Returns a session that runs the network in this file on the processor."""
    options = onnxruntime.SessionOptions()
    threads = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = int(threads) if threads.isdigit() else 0
    options.log_severity_level = 4
    # Several runtimes take turns, and a waiting one must not keep the cores busy.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
