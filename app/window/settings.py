"""The settings file, which brings back the layout, the theme and the place in each study when a window reopens."""

import json
import os
import threading
import time
from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings

from cuelens.core.folders import settings_file
from cuelens.viewers.common import theme
from cuelens.viewers.common.settings import Restorable, SavedSettings, Section

_MOST_RECENT = 10
_DISK_TIMEOUT = 0.5  # seconds


class WindowSettings:
    """Reads and writes the settings file. It knows only the theme and the recent studies; panes bring the rest."""

    def __init__(self) -> None:
        self._file = QSettings(str(settings_file()), QSettings.Format.IniFormat)

    @property
    def theme(self) -> str:
        return str(self._read("window").get("theme", "dark"))

    @property
    def recent(self) -> list[Path]:
        """The studies that were open lately and are still there, the latest first."""
        return [Path(name) for name in _existing(self._recent_names())]

    def load(self, study_uid: str) -> SavedSettings:
        """Returns the settings as they are now, for the panes of a study's window to restore themselves from."""
        values = {key: self._file.value(key) for key in self._file.childKeys()}
        layout = {key: value for key, value in values.items() if isinstance(value, QByteArray)}
        return SavedSettings(study_uid, self._read, layout)

    def save(self, study_uid: str, study_path: Path, panes: Iterable[Restorable]) -> None:
        """Has these panes save themselves, and writes the file at once. The keys of other panes stay as they are."""
        saved = self.load(study_uid)
        saved.general["theme"] = theme.name()
        saved.general["recent"] = list(dict.fromkeys([str(study_path), *self._recent_names()]))[:_MOST_RECENT]
        for pane in panes:
            pane.save_settings(saved)
        for key, state in saved.layout.items():
            self._file.setValue(key, state)
        for key, section in saved.sections.items():
            self._file.setValue(key, json.dumps(section))
        self._file.sync()

    def _recent_names(self) -> list[str]:
        return [name for name in self._read("window").get("recent") or () if isinstance(name, str)]

    def _read(self, key: str) -> Section:
        try:
            return dict(json.loads(str(self._file.value(key, "{}"))))
        except (ValueError, TypeError):  # a damaged section costs only what it remembered
            return {}


def _existing(names: list[str]) -> list[str]:
    """Returns the files that exist. Each is looked for on a thread, so that a disk that has gone is not waited for."""
    exists: dict[str, bool] = {}

    def look_for(name: str) -> None:
        exists[name] = os.path.exists(name)  # noqa: PTH110 - unlike Path.exists, it never raises

    threads = [threading.Thread(target=look_for, args=(name,), daemon=True) for name in names]
    deadline = time.monotonic() + _DISK_TIMEOUT
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    return [name for name in names if exists.get(name)]
