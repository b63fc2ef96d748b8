"""Loads Open3D when it is first needed, because that takes about a second."""

import importlib
import sys
import threading
from contextlib import suppress
from types import ModuleType
from typing import Any

from cuelens.core.errors import CueLensError

_PLOTS = "open3d.visualization"
_RETRIES = 5
_lock = threading.Lock()


def load_open3d() -> Any:
    """Returns the `open3d` module. Raises CueLensError if it does not load.

    Its plots are left out, because they load Dash and Plotly and double the time. `import open3d.visualization` still
    works afterwards.
    """
    with _lock:
        is_first = "open3d" not in sys.modules and "IPython" not in sys.modules  # in a notebook it uses them at once
        if is_first:
            sys.modules[_PLOTS] = ModuleType(_PLOTS)
        try:
            return _import_open3d()
        except ImportError as error:
            raise CueLensError(f"The body cannot be drawn, because Open3D does not load: {error}") from error
        finally:
            if is_first:
                del sys.modules[_PLOTS]


def _import_open3d() -> ModuleType:
    """Open3D walks `sys.modules` while it loads, which fails if another thread imports just then, so this retries."""
    for _ in range(_RETRIES):
        with suppress(RuntimeError):
            return importlib.import_module("open3d")
    return importlib.import_module("open3d")
