"""The row of controls above an analysis. The analysis's `Needs` say which of them are shown."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from cuelens.core.analysis import ANALYSES, Analysis, RunChoice
from cuelens.core.analysis.builtin.verdict_agreement import source_names
from cuelens.core.analysis.data import MODELS, PEOPLE, AnalysisData, AnalysisRequest
from cuelens.core.analysis.slices import answer_fields, slice_fields
from cuelens.core.query.seen_frames import FRAMES_IN_INTERVAL
from cuelens.core.scoring.verdicts import VERDICT_SOURCES
from cuelens.viewers.common.basic_widgets import described, label, row
from cuelens.widgets.controls import Dropdown, check_box

_MOST_FINDINGS = 500


class AvailableChoices(NamedTuple):
    """What the study has to offer in the dropdowns."""

    datasets: list[str]
    fields: list[str]
    runs: list[str]
    sources: list[str]
    run_fields: Sequence[str] = ()  # the fields of which each run has its own values

    @classmethod
    def of(cls, data: AnalysisData, analysis: Analysis) -> Self:
        catalog = data.catalog
        models = [run.name for run in catalog.runs if not run.is_human]
        persons = [run.name for run in catalog.runs if run.is_human]
        groups = [name for name, members in ((MODELS, models), (PEOPLE, persons)) if len(members) > 1]
        sources = source_names(data) if analysis.needs.sources else []
        has_counts = analysis.needs.by_run_fields and catalog.is_per_run(FRAMES_IN_INTERVAL)
        run_fields = [FRAMES_IN_INTERVAL] if has_counts and catalog.seen_frames.can_count else []
        own = answer_fields(catalog) if analysis.needs.by else {}
        fields = [*slice_fields(catalog), *(name for name, runs in own.items() if runs == 1)]
        run_fields += [name for name, runs in own.items() if runs > 1]
        datasets = catalog.column("dataset").values
        return cls(datasets, fields, [*models, *groups, *persons], sources, run_fields)

    def fields_for(self, analysis: Analysis) -> list[str]:
        return [*self.fields, *self.run_fields] if analysis.needs.by_run_fields else self.fields


class _LabelledDropdown(QWidget):
    """A dropdown whose first entry leaves the choice to the analysis."""

    def __init__(self, words: str, about: str) -> None:
        super().__init__()
        self.words, self.box = label(words, "muted"), described(Dropdown(), about, about)
        self.box.setMinimumWidth(70)
        self.box.setMaximumWidth(240)
        self.box.setMaxVisibleItems(24)
        self.box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setLayout(row(self.words, self.box, spacing=5))

    def offer(self, first: str, names: Sequence[str], chosen: str | None) -> None:
        if [self.box.itemText(index) for index in range(self.box.count())] != [first, *names]:
            self.box.clear()
            self.box.addItems([first, *names])
        self.box.setCurrentIndex(names.index(chosen) + 1 if chosen in names else 0)


class AnalysisControls(QWidget):
    """Holds what the user has chosen. Choices carry over between analyses, but each analysis keeps its own runs."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._analysis = next(iter(ANALYSES))
        self._chosen: dict[str, str | None] = {}
        self._available = AvailableChoices([], [], [], [])
        self.dropdowns = {
            "dataset": _LabelledDropdown("Dataset", "The dataset to look at"),
            "source": _LabelledDropdown("Verdicts of", "The first source of verdicts"),
            "other_source": _LabelledDropdown("against", "The source to set against it"),
            "run": _LabelledDropdown("Run", "The run to look at"),
            "other": _LabelledDropdown("Other", "The run to set against it"),
            "by": _LabelledDropdown("By", "The field to split the questions by"),
            "verdicts": _LabelledDropdown("Verdicts", "Whose verdicts count"),
        }
        self.tick_boxes = {
            "shared": check_box("Shared questions only", "Score the runs on the questions that they all answered"),
            "each_person": check_box("Each person", "A row for each person, beside their mean"),
        }
        for name, dropdown in self.dropdowns.items():
            dropdown.box.activated.connect(lambda index, name=name: self._choose(name, index))
        for box in self.tick_boxes.values():
            box.toggled.connect(self.changed)
        self.setLayout(row(*self.dropdowns.values(), *self.tick_boxes.values(), spacing=16))
        self.setMinimumWidth(1)  # else its many choices would widen the window

    def request(self, where: str) -> AnalysisRequest:
        """Returns the request that the controls stand for, with this query."""

        def chosen(name: str, among: Sequence[str]) -> str | None:
            value = self._chosen.get(self._key(name))
            return value if self._is_needed(name) and value in among else None

        available = self._available
        run, other = chosen("run", available.runs), chosen("other", available.runs)
        runs = [run] if run else []
        if other:
            runs = [run or "", other]
        sources = [chosen("source", available.sources), chosen("other_source", available.sources)]
        return AnalysisRequest(
            where=where,
            verdicts=chosen("verdicts", VERDICT_SOURCES) or VERDICT_SOURCES[0],
            dataset=chosen("dataset", available.datasets),
            by=chosen("by", available.fields_for(self._analysis)),
            runs=tuple(runs),
            sources=tuple(filter(None, sources)),
            shared=self._is_needed("shared") and self.tick_boxes["shared"].isChecked(),
            each_person=self._is_needed("each_person") and self.tick_boxes["each_person"].isChecked(),
            most_findings=_MOST_FINDINGS,
        )

    def show_for(self, analysis: Analysis, available: AvailableChoices | None = None) -> None:
        """Shows the controls that an analysis needs. Without `available`, the dropdowns offer what they did before."""
        self._analysis, self._available = analysis, available or self._available
        available = self._available
        first, second = (*analysis.needs.runs, RunChoice(), RunChoice())[:2]
        self.dropdowns["run"].words.setText(first.label)
        self.dropdowns["other"].words.setText(second.label)
        for name, (unchosen, names) in {
            "dataset": ("All, pooled" if analysis.pools_datasets else "All", available.datasets),
            "source": ("Any", available.sources),
            "other_source": ("Any", available.sources),
            "run": (first.unchosen, [name for name in available.runs if name != first.unchosen]),
            "other": (second.unchosen, available.runs),
            "by": ("Automatic", available.fields_for(analysis)),
            "verdicts": (VERDICT_SOURCES[0], VERDICT_SOURCES[1:]),
        }.items():
            self.dropdowns[name].offer(unchosen, names, self._chosen.get(self._key(name)))
            self.dropdowns[name].setVisible(self._is_needed(name))
        for name, box in self.tick_boxes.items():
            box.setVisible(self._is_needed(name) and (name != "each_person" or PEOPLE in available.runs))

    def _is_needed(self, name: str) -> bool:
        needs = self._analysis.needs
        return {
            "dataset": len(self._available.datasets) > 1,
            "source": needs.sources,
            "other_source": needs.sources,
            "run": len(needs.runs) >= 1,
            "other": len(needs.runs) >= 2,
            "by": needs.by,
            "verdicts": needs.verdicts,
            "shared": needs.shared,
            "each_person": needs.each_person,
        }[name]

    def _key(self, name: str) -> str:
        """Returns the key under which a dropdown's choice is remembered."""
        return f"{self._analysis.name}/{name}" if name in ("run", "other") else name

    def _choose(self, name: str, index: int) -> None:
        self._chosen[self._key(name)] = self.dropdowns[name].box.itemText(index) if index else None
        self.changed.emit()
