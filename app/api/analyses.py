"""The analyses of the Compare view as methods of a study, and `AnalysisResult`, which they return."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cuelens.app import offscreen
from cuelens.core.errors import CueLensError
from cuelens.core.scoring.verdicts import FINAL
from cuelens.core.study import Study

from .arguments import FileName, Names, check_choice, names_in
from .optional import import_pandas
from .warning import warn

if TYPE_CHECKING:
    import pandas

    from cuelens.core.analysis.data import AnalysisRequest
    from cuelens.core.analysis.table import JsonEntry, ResultTable


class AnalysisResult(Mapping[str, "list[JsonEntry]"]):
    """The tables of one analysis. `result["findings"]` is the list that `--json --table findings` prints.

    A method that takes a table's name uses the first table if it is given none.
    """

    def __init__(self, title: str, tables: "Sequence[ResultTable]") -> None:
        self.title = title
        self.tables = list(tables)  # as Compare shows them; several may have one name, as one for each benchmark

    def __getitem__(self, name: str) -> "list[JsonEntry]":
        if name not in list(self):
            raise KeyError(name)
        return [entry for table in self._called(name) for entry in table.entries]

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(table.name for table in self.tables))

    def __len__(self) -> int:
        return len({table.name for table in self.tables})

    def __repr__(self) -> str:
        from .notebook.markup import tables_text

        return tables_text(self.tables)

    def _repr_html_(self) -> str:
        from .notebook.markup import tables_html

        return tables_html(self.tables)

    def to_pandas(self, table: str | None = None) -> "pandas.DataFrame":
        """Returns a table's entries as a DataFrame."""
        return import_pandas().DataFrame([entry for found in self._called(table) for entry in found.entries])

    def to_text(self, table: str | None = None, format: str = "markdown", *, brief: bool = False) -> str:
        """Returns a table as "markdown", "csv" or "latex". `brief` leaves out the intervals and counts."""
        from cuelens.core.analysis.table_text import FORMATS

        writers = {name.casefold(): write for name, write in FORMATS.items()}
        check_choice("format", format.casefold(), writers)
        return "\n".join(writers[format.casefold()](found, brief) for found in self._called(table) if found.lines)

    def save_chart(self, path: FileName, table: str | None = None) -> None:
        """Saves a table's chart or heat map as .png or .svg. Without a name, it takes the first that has a chart."""
        from .drawing import figures_only, in_other_process

        tables = list(map(figures_only, self._called(table) if table else self.tables))
        in_other_process(offscreen.save_chart, tables, Path(path).expanduser())

    def _called(self, name: str | None) -> "list[ResultTable]":
        if name is not None and name not in list(self):
            raise CueLensError(f'There is no table "{name}" here. Use one of: {", ".join(self)}.')
        return [table for table in self.tables if table.name == (name or self.tables[0].name)]


class AnalysisMethods(Study):
    """What the commands `analyse`, `compare`, `audit` and `agreement` do.

    In place of a run's name, each takes "people" for all people and "all" for all models.
    """

    def analyse(
        self,
        view: str,
        where: str = "",
        *,
        run: Names | None = None,
        by: str | None = None,
        verdicts: str = FINAL,
        shared: bool = False,
        each_person: bool = False,
    ) -> AnalysisResult:
        """Runs one of the analyses, such as "scoreboard" or "findings". `run` is one run's name, or several."""
        from cuelens.core.analysis.data import AnalysisRequest

        request = AnalysisRequest(where, verdicts, by=by, runs=names_in(run), shared=shared, each_person=each_person)
        return self._analyse([view], request)

    def compare(self, *runs: str, where: str = "", by: str | None = None, verdicts: str = FINAL) -> AnalysisResult:
        """Tests two runs against each other on the questions that they share. Without names it takes the best two."""
        from cuelens.core.analysis.data import AnalysisRequest

        return self._analyse(["pair"], AnalysisRequest(where, verdicts, by=by, runs=runs), "groups" if by else None)

    def audit(self, where: str = "", *, run: str | None = None) -> AnalysisResult:
        """Lists suspect verdicts with their reasons, and how far each score could move."""
        from cuelens.core.analysis.data import AnalysisRequest

        return self._analyse(["audit"], AnalysisRequest(where, runs=names_in(run)), "findings")

    def agreement(self, *sources: str, where: str = "", run: str | None = None) -> AnalysisResult:
        """Measures agreement among people, or between two sources of verdicts, such as "recorded" and "rules"."""
        from cuelens.core.analysis.data import AnalysisRequest

        views = ["sources"] if sources or run else ["people", "sources"]
        return self._analyse(views, AnalysisRequest(where, runs=names_in(run), sources=sources))

    def _analyse(self, views: Sequence[str], request: "AnalysisRequest", first: str | None = None) -> AnalysisResult:
        from cuelens.core.analysis.registry import ANALYSES, run_analysis

        tables = [table for view in views for table in run_analysis(self, view, request)]
        tables.sort(key=lambda table: table.name != first)
        if not any(table.lines for table in tables):
            warn(f"{tables[0].title}: {tables[0].note}")
        return AnalysisResult(ANALYSES[views[0]].title, tables)
