"""Runs the window's searches through the queue, and has the index built for the clips that it lacks."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Signal

from cuelens.core.batches import IndexBatch
from cuelens.core.inference.runner import ModelRunner
from cuelens.core.search.request import SearchReport, SearchRequest
from cuelens.core.search.searching import check_request, search
from cuelens.core.study import Study
from cuelens.core.workers.progress import ProgressReporter
from cuelens.viewers.state.model_queue import ModelTask, Steps
from cuelens.widgets.asking.asker import Asker


class SearchRunner(QObject):
    """Searches what is indexed at once, then has the rest indexed as a batch, and searches again when that ends."""

    changed = Signal()  # `task` or its progress
    found = Signal(object)  # a SearchReport
    failed = Signal(str)

    def __init__(self, asker: Asker, parent: QObject) -> None:
        super().__init__(parent)
        self._asker = asker
        self._request = SearchRequest()
        self._entries: Sequence[int] = ()
        self._searching: ModelTask | None = None
        self._indexing: ModelTask | None = None
        self._reports: list[SearchReport] = []  # where the search that is under way puts its report
        self._may_index = False
        asker.queue.changed.connect(self._follow_task)

    @property
    def task(self) -> ModelTask | None:
        """What the results are waiting for, if anything."""
        return self._searching or self._indexing

    def start(self, request: SearchRequest, entries: Sequence[int]) -> None:
        """Starts a search in place of the last. Raises Cancelled if a download is declined, or else CueLensError."""
        check_request(request)
        if not request.by_movement:
            self._asker.agree_to_search()
        self._request, self._entries, self._indexing, self._may_index = request, entries, None, True
        self._search(builds=False)

    def stop(self) -> None:
        """Cancels the search, or else the indexing that it waits for."""
        if task := self.task:
            self._asker.queue.cancel(task)

    def _search(self, builds: bool) -> None:
        request, entries, reports = self._request, self._entries, list[SearchReport]()

        def steps(study: Study, runner: ModelRunner, reporter: ProgressReporter) -> Steps:
            for report in search(study, request, entries, runner.workers, reporter, builds=builds):
                if report:
                    reports.append(report)
                yield None

        earlier, self._searching, self._reports = self._searching, ModelTask("Search", steps, is_quick=True), reports
        if earlier:
            self._asker.queue.cancel(earlier)
        self._asker.queue.add(self._searching)

    def _follow_task(self, task: ModelTask) -> None:
        if not task.is_open:
            if task is self._searching:
                self._end_search(task)
            elif task is self._indexing:
                self._end_indexing(task)
            elif isinstance(task.batch, IndexBatch) and task.state == "done" and task in self._asker.queue.tasks:
                self._asker.queue.forget(task)
        elif self._indexing is None and not self._may_index and self._is_our_batch(task):  # it has been resumed
            self._indexing = task
        self.changed.emit()

    def _end_search(self, task: ModelTask) -> None:
        self._searching = None
        if task.state == "failed":
            self.failed.emit(task.status)
        elif task.state == "done":
            (report,) = self._reports
            if report.unindexed and self._may_index:
                self._start_indexing()
            self.found.emit(report)

    def _start_indexing(self) -> None:
        queue, self._may_index = self._asker.queue, False
        for task in [task for task in queue.tasks if self._is_our_batch(task)]:
            if task.is_open:
                self._indexing = task
                return
            queue.forget(task)  # the new batch goes on where this one stopped
        self._indexing = self._asker.start(IndexBatch.create(self._entries, self._request.by_movement))

    def _end_indexing(self, task: ModelTask) -> None:
        self._indexing = None
        if task.state == "failed":
            self.failed.emit(task.status)
            return
        # What the batch could not cache is read once more, which also finds out why a clip is skipped.
        self._search(builds=task.state == "done")
        if task.state == "done":
            self._asker.queue.forget(task)

    def _is_our_batch(self, task: ModelTask) -> bool:
        batch = task.batch
        is_of_kind = isinstance(batch, IndexBatch) and batch.by_movement == self._request.by_movement
        return is_of_kind and batch is not None and batch.rows == self._entries
