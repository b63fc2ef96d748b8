"""CueLens finds out why video models misread people. `cuelens.open` opens a study from Python.

    import cuelens

    study = cuelens.open("my.cuelens")
    study.to_pandas("wrong:all")

This file is installed as the top of the package, above the folders app, widgets, viewers, core and resources. Every
command imports it first, so it loads each name only when that is used. The code is in `cuelens.app.api`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cuelens.app.api.analyses import AnalysisResult
    from cuelens.app.api.asking import models
    from cuelens.app.api.clip_work import estimate
    from cuelens.app.api.commands import doctor
    from cuelens.app.api.displaying import Case
    from cuelens.app.api.opening import demo, open
    from cuelens.app.api.showing import WindowSelection
    from cuelens.app.api.study import OpenStudy
    from cuelens.app.api.warning import CueLensWarning
    from cuelens.core.errors import CueLensError, InDoubt

__all__ = [
    "AnalysisResult",
    "Case",
    "CueLensError",
    "CueLensWarning",
    "InDoubt",
    "OpenStudy",
    "WindowSelection",
    "demo",
    "doctor",
    "estimate",
    "models",
    "open",
]

_MODULES = {
    "AnalysisResult": "cuelens.app.api.analyses",
    "Case": "cuelens.app.api.displaying",
    "CueLensError": "cuelens.core.errors",
    "CueLensWarning": "cuelens.app.api.warning",
    "InDoubt": "cuelens.core.errors",
    "OpenStudy": "cuelens.app.api.study",
    "WindowSelection": "cuelens.app.api.showing",
    "demo": "cuelens.app.api.opening",
    "doctor": "cuelens.app.api.commands",
    "estimate": "cuelens.app.api.clip_work",
    "models": "cuelens.app.api.asking",
    "open": "cuelens.app.api.opening",
}

if not TYPE_CHECKING:  # so that a type checker still finds a misspelt name

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
