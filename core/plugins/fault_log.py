"""Remembers where each plug-in last failed while it ran, so that `doctor` can name it later and in another process."""

import json
import time
import traceback
from contextlib import suppress
from pathlib import Path

from cuelens.core import faults
from cuelens.core.folders import atomic_write
from cuelens.core.json_files import read_optional_object

from .discovery import Plugin


def record(plugin: Plugin, words: str, error: BaseException) -> None:
    """Logs the traceback, and notes the fault in place of the plug-in's last one."""
    faults.log(error)
    files = [frame.filename for frame in traceback.extract_tb(error.__traceback__)]
    fault = {"version": plugin.version, "words": words, "time": time.time(), "files": files}
    with suppress(OSError):
        noted = read_optional_object(_path()) | {plugin.package: fault}
        with atomic_write(_path()) as partial:
            partial.write_text(json.dumps(noted), encoding="utf-8")


def last_fault(plugin: Plugin) -> str:
    """Returns the plug-in's last fault in words, or "" if it has none, or its version or that code has changed."""
    with suppress(KeyError, TypeError):
        fault = read_optional_object(_path())[plugin.package]
        is_changed = any(file.is_file() and file.stat().st_mtime > fault["time"] for file in map(Path, fault["files"]))
        if fault["version"] == plugin.version and not is_changed:
            return f"{fault['words']} ({time.strftime('%Y-%m-%d %H:%M', time.localtime(fault['time']))})"
    return ""


def _path() -> Path:
    return faults.log_file().with_name("plugin-faults.json")
