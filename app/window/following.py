"""Keeps the window up with what a script, a command or another window writes to its study."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from cuelens.viewers.common.threads import WorkerThread
from cuelens.viewers.state.scene import Scene
from cuelens.viewers.state.selection import Selection
from cuelens.viewers.state.step_saver import StepSaver
from cuelens.widgets.query_bar import QueryBar

_LOOK_MS = 100
_REST_MS = 400  # after a change was shown, so that a batch which keeps writing does not keep the window busy
_FILE_MS = 1000  # between looks at the file's name and its lock


class StudyFollower(QObject):
    """Asks the study at intervals whether it has changed, and has the selection show it if so."""

    def __init__(
        self, selection: Selection, scene: Scene, saver: StepSaver, query: QueryBar, follow_name: Callable[[], None]
    ) -> None:
        """`follow_name` is called whenever the study's file may have another name."""
        super().__init__(selection)
        self._selection, self._saver, self._query, self._follow_name = selection, saver, query, follow_name
        self._scene, self._tracks_read_at = scene, time.time()
        self._thread = WorkerThread(self, "rewritten", reads_files=True)
        scene.tracks_loaded.connect(self._note_tracks_read)
        self.is_paused = False  # so that a slow query can catch up with a study that keeps changing
        self._is_list_behind = False  # whether the study has changed since the latest query began
        self._look_timer, self._file_timer = QTimer(self, interval=_LOOK_MS), QTimer(self, interval=_FILE_MS)
        for timer, look in ((self._look_timer, self._look), (self._file_timer, self._watch_file)):
            timer.timeout.connect(look)
            timer.start()

    @property
    def is_up_to_date(self) -> bool:
        """Whether the list is that of the study as `catch_up` last found it."""
        return not (self._is_list_behind or self._selection.searching.busy)

    def catch_up(self) -> bool:
        """Shows what has been written since the last call, and returns whether there was anything.

        The list follows when its query has run again.
        """
        selection = self._selection
        selection.study.refresh(wait=False)
        if not selection.outdated:
            return False
        self._is_list_behind = selection.searching.busy or bool(selection.query_error)  # `reload` then leaves it
        selection.reload(if_changed=True)
        self._read_rewritten_tracks()
        return True

    def stop(self) -> None:
        self._look_timer.stop()
        self._file_timer.stop()
        self._thread.close()

    def _note_tracks_read(self) -> None:
        self._thread.cancel()
        self._tracks_read_at = time.time()

    def _read_rewritten_tracks(self) -> None:
        """A script may write a track's file anew and attach it again, which leaves the clip in the study as it was."""
        scene, since = self._scene, self._tracks_read_at
        if (
            scene.clip
            and not scene.loading
            and (paths := {file.path for file in (*scene.clip.tracks, *scene.tracks.files)})
        ):
            self._thread.submit(
                lambda _: _is_any_newer(paths, since), lambda newer: scene.read_again() if newer else None
            )

    def _look(self) -> None:
        selection = self._selection
        has_changed = not self.is_paused and self.catch_up()
        self._look_timer.setInterval(_REST_MS if has_changed else _LOOK_MS)
        if self._is_list_behind and not selection.searching.busy:
            self._is_list_behind = False
            # A query that failed may have named a run or a field which is there now.
            text = self._query.field.text() if selection.query_error else selection.query
            selection.search(text, follow=not selection.case.row)

    def _watch_file(self) -> None:
        self._saver.study.follow_rename()
        self._follow_name()
        self._saver.watch_lock()


def _is_any_newer(paths: Iterable[Path], since: float) -> bool:
    """Returns whether one of the files has been written since a time, and not by a clock that is ahead."""
    for path in paths:
        with suppress(OSError):
            if since < path.stat().st_mtime <= time.time():
                return True
    return False
