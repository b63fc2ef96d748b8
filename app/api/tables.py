"""The methods of a study that take questions, answers and fields in, and give them out."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from cuelens.core.errors import CueLensError
from cuelens.core.importing import Report, import_files, saved_mappings
from cuelens.core.importing.given_tables import import_table
from cuelens.core.importing.importer import garbage_collector_paused
from cuelens.core.importing.options import FileOptions
from cuelens.core.importing.returned_tables import Holds
from cuelens.core.scoring.verdicts import FINAL
from cuelens.core.study import Study, reports

from .arguments import FileName, name_of, paths_in
from .warning import warn
from .wording import with_arguments, worded_for_scripts

if TYPE_CHECKING:
    import pandas

TableLike = Any  # a DataFrame, a list of dicts or a dict of columns


class TableMethods(Study):
    """Reading a study into Python, and adding tables and files to it.

    A table is read as a file of its columns would be, so `dataset`, `mapping`, `ids` and `on_conflict` are the flags of
    `cuelens import`. A bad table raises CueLensError and changes nothing. Each addition is one step that `undo` takes
    back, and giving the same table again changes nothing.
    """

    def questions(self, where: str = "") -> list[dict[str, Any]]:
        """Returns a dict for each question that the query selects."""
        with self.reading(), garbage_collector_paused():
            return reports.questions(self.db, self.real_path, self.catalog, where)

    def to_pandas(self, where: str = "", verdicts: str = FINAL) -> "pandas.DataFrame":
        """Returns a row for each answer to the query's questions. It needs pandas.

        The columns are the fields of `rows`, the question's fields, and the answers' own columns.
        """
        from cuelens.core.study.answer_table import AnswerTable

        from .data_frame import data_frame
        from .optional import import_pandas

        import_pandas()
        with garbage_collector_paused():
            with self.reading():
                table = AnswerTable(self, where, verdicts)
            return data_frame(table)

    def add_answers(
        self,
        table: TableLike,
        run: str | None = None,
        *,
        dataset: str | None = None,
        mapping: Mapping[str, str] | None = None,
        ids: str | None = None,
        media: FileName | None = None,
    ) -> Report:
        """Adds the replies in a table, with columns such as `id` and `response`, to the run of this name.

        Its other columns, such as a confidence, stay with the answers. Another reply to a question counts in place of
        the run's earlier one.
        """
        if run is not None and not (run := " ".join(name_of(run).split())):
            raise CueLensError("A run needs a name.")
        return self._add(table, "answers", media, run=run, dataset=dataset, mapping=mapping or {}, ids=ids)

    def add_questions(
        self,
        table: TableLike,
        dataset: str | None = None,
        *,
        mapping: Mapping[str, str] | None = None,
        on_conflict: str | None = None,
        media: FileName | None = None,
    ) -> Report:
        """Adds the questions in a table, with columns such as `id`, `video`, `question`, `options` and `answer`.

        Videos are looked for from the working folder, and in `media`. The dataset is named after the study by default.
        """
        return self._add(table, "questions", media, dataset=dataset, mapping=mapping or {}, on_conflict=on_conflict)

    def add_fields(
        self,
        table: TableLike,
        *,
        dataset: str | None = None,
        mapping: Mapping[str, str] | None = None,
        ids: str | None = None,
        on_conflict: str | None = None,
    ) -> Report:
        """Adds a table's columns to the questions that its `id` names, or to all those about the clip in `video`."""
        return self._add(
            table, "fields", None, dataset=dataset, mapping=mapping or {}, ids=ids, on_conflict=on_conflict
        )

    def import_files(
        self,
        paths: FileName | Iterable[FileName],
        *,
        media: FileName | None = None,
        run: str | None = None,
        dataset: str | None = None,
        mapping: Mapping[str, str] | None = None,
        ids: str | None = None,
        on_conflict: str | None = None,
        per_file: Mapping[str, Mapping[str, Any]] | None = None,
        remember: bool = False,
    ) -> Report:
        """Adds files and folders, as `cuelens import` does. `remember` saves the mapping for any later table."""
        if remember and not mapping:
            raise CueLensError("remember saves a mapping. Give one with mapping=.")
        self.check_writable()
        with worded_for_scripts():
            report = import_files(
                self.path, paths_in(paths), media=paths_in(media)[0] if media else None, run=run, dataset=dataset,
                mapping=mapping, ids=ids, on_conflict=on_conflict, per_file=per_file,
            )  # fmt: skip
        if remember and mapping:
            saved_mappings.save(mapping)
        return self._finish(report)

    def _add(self, table: TableLike, holds: Holds, media: FileName | None, **options: Any) -> Report:
        with worded_for_scripts():
            report = import_table(self, table, holds, FileOptions(**options), paths_in(media)[0] if media else None)
        return self._finish(report)

    def _finish(self, report: Report) -> Report:
        self.refresh()  # the import had a connection of its own
        for warning in report.warnings:
            warn(with_arguments(warning))
        return report
