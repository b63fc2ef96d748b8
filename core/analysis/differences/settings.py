"""Lists the settings in which two runs differ, and tells those from the ones that are only implied or not recorded."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from cuelens.core.analysis.table import Cell, QuestionIndices, ResultTable, TableLine
from cuelens.core.text import count_of

from .prompt_edits import differing_parts
from .run_pair import DifferenceTables, RunPair, listed
from .run_settings import TITLES, SettingColumn, SettingOrigin, SettingValue, settings_of

_NOT_RECORDED = "not recorded"
_MOST_VALUES = 3  # of one run, in one cell
# A score depends on these, so it is worth saying when they are not known. Any one of a line's names will do.
_EXPECTED = {
    "number of frames": ("frames",),
    "sampling rule": ("sampling",),
    "resolution": ("resolution", "longest_side", "max_pixels", "total_pixels"),
    "token limit": ("max_tokens",),
    "temperature": ("temperature", "do_sample"),
    "thinking": ("thinking", "reasoning_effort"),
    "versions": ("harness_version", "transformers", "revision"),
}


class SettingStatus(StrEnum):
    """What comparing one setting gives, in the order in which the table lists them."""

    DIFFERS = "differs"
    IMPLIED = "implied"  # the values differ, but one of them is only implied
    NOT_RECORDED = "not_recorded"  # by one of the runs
    SAME = "same"


class _ComparedSetting(NamedTuple):
    name: str
    status: SettingStatus
    values: list[list[SettingValue]]  # each run's
    questions: QuestionIndices  # those on which they differ; for other statuses all that are shared

    @property
    def title(self) -> str:
        return TITLES.get(self.name, self.name)

    @property
    def in_sentence(self) -> str:
        return self.title.lower() if self.name in TITLES else self.name


def compare_settings(pair: RunPair) -> DifferenceTables:
    data = pair.data
    settings = [settings_of(data, run, batches) for run, batches in zip(pair.runs, pair.batches, strict=True)]
    # Runs that share no question can still be compared as wholes.
    questions = [pair.shared if len(pair.shared) else data.answered(respondent) for respondent in pair.respondents]
    names = [*TITLES, *sorted({*settings[0], *settings[1]} - TITLES.keys())]
    blank = SettingColumn(data.catalog.size)
    compared = [_compare(name, [columns.get(name, blank) for columns in settings], questions, pair) for name in names]
    model = next(setting for setting in compared if setting.name == "model")
    compared = [setting for setting in compared if any(setting.values)]
    compared = [setting for setting in compared if (setting.name, setting.values) != ("checkpoint", model.values)]
    by_status = {status: [setting for setting in compared if setting.status is status] for status in SettingStatus}
    # Between two harnesses nearly every argument is known on one side only. Within one, such an argument was added.
    has_one_harness = any(setting.name == "harness" for setting in by_status[SettingStatus.SAME])
    one_sided = by_status[SettingStatus.NOT_RECORDED]
    unlisted = [] if has_one_harness else [setting for setting in one_sided if setting.name not in TITLES]

    table = ResultTable("settings", "How their settings differ", "Setting", is_prose=True, opens_as="{line}")
    table.headings = [*(run.name for run in pair.runs), "Comparison"]
    same = by_status[SettingStatus.SAME]
    is_all_same = len(same) + len(unlisted) == len(compared)
    left_out = {setting.name for setting in (unlisted if is_all_same else (*unlisted, *same))}
    for setting in (setting for status in SettingStatus for setting in by_status[status]):
        if setting.name not in left_out:
            table.lines.append(_line(pair, setting))
        table.entries.append(_entry(pair, setting))

    known = [{setting.name for setting in compared if setting.values[side]} for side in (0, 1)]
    in_neither = [words for words, any_of in _EXPECTED.items() if not (known[0] | known[1]) & set(any_of)]
    in_one = [words for words, any_of in _EXPECTED.items() if not all(names & set(any_of) for names in known)]
    sentences = ["No setting that is recorded or implied differs."] if is_all_same else []
    if same and not is_all_same:
        same_names = (setting.in_sentence + ("" if _are_recorded(setting.values) else " (implied)") for setting in same)
        sentences.append(f"The same in both: {listed(same_names, 12)}.")
    if unlisted:
        sentences.append(f"Also recorded by only one: {listed(setting.name for setting in unlisted)}.")
    if in_neither:
        sentences.append(f"Recorded by neither: {listed(in_neither, 12)}.")
    table.note = " ".join(sentences)

    parts = []
    for status, words in (
        (SettingStatus.DIFFERS, "Settings that differ: {}."),
        (SettingStatus.IMPLIED, "By what is only implied, they differ in {}."),
        (SettingStatus.NOT_RECORDED, "Only one of them records {}."),
    ):
        if by_status[status] and (status is not SettingStatus.NOT_RECORDED or has_one_harness):
            parts.append(words.format(listed((setting.in_sentence for setting in by_status[status]), 5)))
    return DifferenceTables([table], " ".join(parts), ", ".join(in_one))


def _compare(
    name: str, columns: list[SettingColumn], questions: list[QuestionIndices], pair: RunPair
) -> _ComparedSetting:
    values = [column.on(among) if column.values else [] for column, among in zip(columns, questions, strict=True)]
    shared = pair.shared
    if not all(values):
        return _ComparedSetting(name, SettingStatus.NOT_RECORDED, values, shared)
    numbers: dict[str, int] = {}  # one for each text that counts as different
    codes = []
    for column, among in zip(columns, questions, strict=True):
        by_code = [numbers.setdefault(_comparable(name, value), len(numbers)) for value in column.values]
        codes.append(np.array([*by_code, -1])[column.codes[among]])
    if len(shared):
        are_known = (codes[0] >= 0) & (codes[1] >= 0)
        differing = shared[are_known & (codes[0] != codes[1])]
        if not len(differing):
            return _ComparedSetting(
                name, SettingStatus.SAME if are_known.any() else SettingStatus.NOT_RECORDED, values, shared
            )
        values = [column.on(differing) for column in columns]
    elif set(codes[0].tolist()) - {-1} == set(codes[1].tolist()) - {-1}:
        return _ComparedSetting(name, SettingStatus.SAME, values, shared)
    else:
        differing = shared
    return _ComparedSetting(
        name, SettingStatus.DIFFERS if _are_recorded(values) else SettingStatus.IMPLIED, values, differing
    )


def _are_recorded(values: list[list[SettingValue]]) -> bool:
    return all(any(value.origin is SettingOrigin.RECORDED for value in of_run) for of_run in values)


def _comparable(name: str, value: SettingValue) -> str:
    """One file calls a model by its organisation or its provider too, and another does not."""
    return value.text.rstrip("/").rpartition("/")[2].casefold() if name == "model" else value.text


def _line(pair: RunPair, setting: _ComparedSetting) -> TableLine:
    first, second = setting.values
    if len(first) == len(second) == 1:  # two long texts may differ only far into them
        parts = differing_parts(first[0].text, second[0].text)
        shown = [[values[0]._replace(text=part)] for values, part in zip(setting.values, parts, strict=True)]
    else:
        shown = setting.values
    if setting.status is SettingStatus.NOT_RECORDED:
        words = (
            "Recorded on other questions"
            if first and second
            else f"Known only for the {'first' if first else 'second'}"
        )
    elif setting.status is SettingStatus.SAME:
        words = "The same"
    else:
        words = "Differs" if setting.status is SettingStatus.DIFFERS else "Seems to differ"
        if len(setting.questions) < len(pair.shared):
            words += f" on {count_of(len(setting.questions), 'question')}"
    heat = {SettingStatus.DIFFERS: -0.4, SettingStatus.IMPLIED: -0.15}.get(setting.status, 0.0)
    cells = [Cell(_words(values), None, setting.questions) for values in shown]
    return TableLine(setting.title, [*cells, Cell(words, None, setting.questions, heat=heat)], pair.runs)


def _words(values: list[SettingValue]) -> str:
    return listed((value.words for value in values), _MOST_VALUES, "or") if values else _NOT_RECORDED


def _entry(pair: RunPair, setting: _ComparedSetting) -> dict[str, object]:
    entry = pair.entry(setting=setting.name, status=setting.status.value)
    for prefix, values in zip(("", "other_"), setting.values, strict=True):
        entry[f"{prefix}value"] = "; ".join(dict.fromkeys(value.text for value in values)) or None
        entry[f"{prefix}origin"] = values[0].origin.name.lower() if values else None
    differs = setting.status in (SettingStatus.DIFFERS, SettingStatus.IMPLIED)
    return entry | {"questions": len(setting.questions) if differs else 0}
