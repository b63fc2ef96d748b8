"""The line of choices above an analysis."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from cuelens.core.analysis.builtin.verdict_agreement import source_names
from cuelens.core.analysis.data import MODELS, PEOPLE, AnalysisData, AnalysisRequest
from cuelens.core.analysis.registry import ANALYSES
from cuelens.core.analysis.slices import slice_fields
from cuelens.core.scoring.verdicts import VERDICT_SOURCES
from cuelens.viewers.common.basic_widgets import described, label, row
from cuelens.widgets.controls import Dropdown, check_box

_MOST_FINDINGS = 500
# The words for the first and the second run, and for leaving each unchosen.
_RUN_WORDS = {
    "pair": ("Run", "The best", "against", "The next best"),
    "confusion": ("Run", MODELS, "minus", "No other run"),
    "gap": ("Model", "The best", "", ""),
}


class AvailableChoices(NamedTuple):
    """What there is to choose from."""

    datasets: list[str]
    fields: list[str]
    runs: list[str]
    sources: list[str]

    @classmethod
    def of(cls, sample: AnalysisData, view: str) -> Self:
        catalog = sample.catalog
        models, persons = ([run.name for run in catalog.runs if run.is_human == human] for human in (False, True))
        runs = [*models, *[MODELS] * (len(models) > 1), *[PEOPLE] * (len(persons) > 1), *persons]
        sources = source_names(sample) if "sources" in ANALYSES[view].takes else []
        return cls(catalog.column("dataset").values, slice_fields(catalog), runs, sources)


class _LabelledDropdown(QWidget):
    """A list whose first entry leaves the choice to the analysis."""

    def __init__(self, words: str, about: str) -> None:
        super().__init__()
        self.words, self.box = label(words, "muted"), described(Dropdown(), about, about)
        self.box.setMinimumWidth(70)
        self.box.setMaximumWidth(240)
        self.box.setMaxVisibleItems(24)
        self.box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setLayout(row(self.words, self.box, spacing=5))

    def offer(self, first: str, names: Sequence[str], chosen: str | None) -> None:
        if [self.box.itemText(at) for at in range(self.box.count())] != [first, *names]:
            self.box.clear()
            self.box.addItems([first, *names])
        self.box.setCurrentIndex(names.index(chosen) + 1 if chosen in names else 0)


class AnalysisControls(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._view = ""
        self._chosen: dict[str, str | None] = {}
        self._offer = AvailableChoices([], [], [], [])
        self.picks = {
            "dataset": _LabelledDropdown("Dataset", "The dataset to look at"),
            "source": _LabelledDropdown("Verdicts of", "The first source of verdicts"),
            "other_source": _LabelledDropdown("against", "The source to set against it"),
            "run": _LabelledDropdown("Run", "The run to look at"),
            "other": _LabelledDropdown("Other", "The run to set against it"),
            "by": _LabelledDropdown("By", "The field to split the questions by"),
            "verdicts": _LabelledDropdown("Verdicts", "Whose verdicts count"),
        }
        self.ticks = {
            "shared": check_box("Shared questions only", "Score the runs on the questions that they all answered"),
            "each_person": check_box("Each person", "A row for each person, beside their mean"),
        }
        for name, pick in self.picks.items():
            pick.box.activated.connect(lambda at, name=name: self._choose(name, at))
        for tick in self.ticks.values():
            tick.toggled.connect(self.changed)
        self.setLayout(row(*self.picks.values(), *self.ticks.values(), spacing=16))
        self.setMinimumWidth(1)  # else its many choices would widen the window

    def choice(self, where: str) -> AnalysisRequest:
        def chosen(name: str, among: Sequence[str]) -> str | None:
            value = self._chosen.get(self._key(name))
            return value if self._takes(name) and value in among else None

        offer = self._offer
        run, other = chosen("run", offer.runs), chosen("other", offer.runs)
        runs = [run] if run else []
        if other:
            runs = [run or (MODELS if self._view == "confusion" else ""), other]
        sources = [chosen("source", offer.sources), chosen("other_source", offer.sources)]
        return AnalysisRequest(
            where,
            chosen("verdicts", VERDICT_SOURCES) or VERDICT_SOURCES[0],
            chosen("dataset", offer.datasets),
            chosen("by", offer.fields),
            tuple(runs),
            tuple(filter(None, sources)),
            self._takes("shared") and self.ticks["shared"].isChecked(),
            self._takes("each_person") and self.ticks["each_person"].isChecked(),
            _MOST_FINDINGS,
        )

    def show_for(self, view: str, offer: AvailableChoices | None = None) -> None:
        self._view, self._offer = view, offer or self._offer
        offer = self._offer
        first, no_first, second, no_second = _RUN_WORDS.get(view, ("Run", "All", "", ""))
        self.picks["run"].words.setText(first)
        self.picks["other"].words.setText(second)
        for name, (unchosen, names) in {
            "dataset": ("All, pooled" if view == "confusion" else "All", offer.datasets),
            "source": ("Any", offer.sources),
            "other_source": ("Any", offer.sources),
            "run": (no_first, [name for name in offer.runs if name != no_first]),
            "other": (no_second, offer.runs),
            "by": ("Automatic", offer.fields),
            "verdicts": (VERDICT_SOURCES[0], VERDICT_SOURCES[1:]),
        }.items():
            self.picks[name].offer(unchosen, names, self._chosen.get(self._key(name)))
            self.picks[name].setVisible(self._takes(name))
        for name, tick in self.ticks.items():
            tick.setVisible(self._takes(name) and (name != "each_person" or PEOPLE in offer.runs))

    def _takes(self, name: str) -> bool:
        if name == "dataset":
            return len(self._offer.datasets) > 1
        return ("sources" if name.endswith("source") else name) in ANALYSES[self._view].takes

    def _key(self, name: str) -> str:
        """Each analysis keeps its own runs."""
        return f"{self._view}/{name}" if name in ("run", "other") else name

    def _choose(self, name: str, at: int) -> None:
        self._chosen[self._key(name)] = self.picks[name].box.itemText(at) if at else None
        self.changed.emit()
