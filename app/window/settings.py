"""What comes back on reopening: the layout and the theme, and per study the question, the query and the pins."""

import contextlib
import json
import os
import threading
import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt
from PySide6.QtWidgets import QSplitter

from cuelens.core.answer import target_of
from cuelens.core.errors import CueLensError
from cuelens.core.folders import settings_file
from cuelens.core.records import EditTarget
from cuelens.core.study import edits, questions
from cuelens.core.user import current_user
from cuelens.viewers.common import theme
from cuelens.viewers.state.selection import Selection
from cuelens.widgets.asking.asker import ModelPreferences

if TYPE_CHECKING:
    from .main_window import MainWindow

_RECENT = 10
_PATIENCE = 0.5  # seconds


class WindowSettings:
    def __init__(self) -> None:
        self._settings = QSettings(str(settings_file()), QSettings.Format.IniFormat)
        self._orders: object = None

    @property
    def theme(self) -> str:
        return str(self._read("window").get("theme", "dark"))

    @property
    def recent(self) -> list[Path]:
        """The studies that were open lately and are still there, the last first."""
        return list(map(Path, _answering(self._recent_names())))

    def keep(self, window: "MainWindow") -> None:
        selection, ask = window.selection, window.answers.ask
        self._settings.setValue("geometry", window.saveGeometry())
        for name, splitter in _splitters(window).items():
            if all(splitter.sizes()) and not window.stage.is_collapsed:  # not while a pane has given up its room
                self._settings.setValue(name, splitter.saveState())
        general = {
            "theme": theme.name(),
            "recent": list(dict.fromkeys([str(selection.study.path), *self._recent_names()]))[:_RECENT],
            "volume": window.player.volume,
            "muted": window.player.muted,
            "side_by_side": window.scene.side_by_side,
            "boxes": window.stage.video.boxes_shown,
            "folded": window.stage.timeline.is_folded,
            "loop": window.clock.looping,
            "model": ask.model.currentText(),
            "frames": ask.frames.value(),
            "asking": asdict(window.asker.preferences),
            "adapters": {name: adapter for name, adapter in window.asker.adapters.items() if adapter},
        }
        question = selection.case.question
        own: dict[str, Any] = {
            "question": question and question.key,
            "clip": None if question else selection.case.row,
            "query": selection.query,
            "pins": selection.chosen_pins,
        }
        own |= {
            "view": window.pages.view,
            "alone": selection.only_author is not None,
            "exports": str(window.export_folder),
        }
        self._settings.setValue("window", json.dumps(general))
        self._settings.setValue(f"studies/{selection.study.uid}", json.dumps(own))
        self._keep_seen(selection)
        self._settings.sync()

    def recall_seen(self, selection: Selection) -> None:
        """Adds the questions that earlier windows showed this user, so that an answer to one is not taken for blind."""
        keys = self._read(f"seen/{selection.study.uid}").get(current_user(), ())
        selection.seen |= set(edits.rows_of(selection.study.db, (EditTarget(*key) for key in keys)).values())

    def _keep_seen(self, selection: Selection) -> None:
        name, user = f"seen/{selection.study.uid}", current_user()
        shown = {
            target_of(stored.question).key for stored in questions.load(selection.study.db, selection.seen).values()
        }
        by_user = self._read(name)
        by_user[user] = sorted(shown | set(map(tuple, by_user.get(user, ()))))
        self._settings.setValue(name, json.dumps(by_user))

    def keep_batches(self, window: "MainWindow") -> None:
        """At once, and not on closing, so that they can be resumed after a crash too."""
        tasks = window.asker.queue.tasks
        orders = [task.order for task in tasks if task.order and (task.is_open or task.state == "interrupted")]
        if orders != self._orders:
            self._orders = orders
            self._settings.setValue(f"batches/{window.selection.study.uid}", json.dumps({"orders": orders}))
            self._settings.sync()

    def restore(self, window: "MainWindow") -> int:
        """Returns the entry of the list to open."""
        selection, ask = window.selection, window.answers.ask
        if isinstance(geometry := self._settings.value("geometry"), QByteArray):
            window.restoreGeometry(geometry)
        else:
            room, wanted = window.screen().availableSize(), QSize(1920, 1080)
            window.start_at(room.boundedTo(wanted))
            if room.height() <= wanted.height():  # which leaves room for the title bar
                window.setWindowState(Qt.WindowState.WindowMaximized)
        for name, splitter in _splitters(window).items():
            if isinstance(state := self._settings.value(name), QByteArray):
                splitter.restoreState(state)
        general, own = self._read("window"), self._read(f"studies/{selection.study.uid}")
        window.player.set_volume(general.get("volume", 1.0), general.get("muted", False))
        window.player.set_looping(general.get("loop", True))
        window.scene.set_side_by_side(bool(general.get("side_by_side")))
        window.stage.video.show_boxes(bool(general.get("boxes", True)))
        window.stage.timeline.fold(bool(general.get("folded")))
        ask.model.setCurrentText(general.get("model") or ask.model.currentText())
        with contextlib.suppress(TypeError):
            window.asker.preferences = ModelPreferences(**general.get("asking", {}))
        window.asker.adapters = dict(general.get("adapters", {}))
        window.asker.changed.emit()
        for order in self._read(f"batches/{selection.study.uid}").get("orders", ()):
            window.asker.offer_again(order)
        ask.frames.setValue(general.get("frames", ask.frames.value()))
        selection.set_pins(own.get("pins"))
        window.pages.view = own.get("view", window.pages.view)
        selection.only_author = current_user() if own.get("alone") else None
        window.export_folder = Path(own.get("exports", window.export_folder))
        if own.get("query"):
            window.query.set_query(own["query"])
        with contextlib.suppress(CueLensError):
            return selection.study.catalog.find_question(own.get("question") or "")
        return int(own.get("clip") or 1)

    def _recent_names(self) -> list[str]:
        general = self._read("window")
        return [name for name in general.get("recent") or [general.get("study")] if isinstance(name, str)]

    def _read(self, key: str) -> dict[str, Any]:
        try:
            return dict(json.loads(str(self._settings.value(key, "{}"))))
        except (ValueError, TypeError):  # a damaged file only costs what it remembered
            return {}


def _answering(names: list[str]) -> list[str]:
    """The files that are there. One on a disk that has gone is not waited for."""
    found: dict[str, bool] = {}

    def look(name: str) -> None:
        found[name] = os.path.exists(name)  # noqa: PTH110 - unlike Path.exists, it never raises

    threads = [threading.Thread(target=look, args=(name,), daemon=True) for name in names]
    deadline = time.monotonic() + _PATIENCE
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    return [name for name in names if found.get(name)]


def _splitters(window: "MainWindow") -> dict[str, QSplitter]:
    return {"columns": window.columns, "rows": window.rows, "panes": window.stage.panes}
