"""Which questions a query selects, and what could be typed next."""

import math
import re
from collections.abc import Callable, Iterable
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from cuelens.core.errors import CueLensError
from cuelens.core.records import REVIEW_ACTIONS, Edit, EditAction, EditTarget, Kind, Outcome, Run, Status
from cuelens.core.scoring.checks import Check
from cuelens.core.scoring.verdicts import FINAL
from cuelens.core.stored_json import parse_options
from cuelens.core.text import normalise_name, parse_number, parse_time
from cuelens.core.user import current_user

from .catalog import Catalog, Mask
from .outcomes import OUTCOME_CODES, RunOutcomes
from .syntax import parse, quote, unfinished
from .wildcards import wildcard_matcher

_SPECIAL = ("wrong", "right", "is", "ref", "said", "tag", "set", "reel", "reviewer")
_GROUPS = ("all", "any", "humans")
_UNSCORED = tuple(outcome for outcome in Outcome if not outcome.scored)
_MARKED: dict[str, Callable[[Edit], bool]] = {
    "starred": lambda edit: edit.action == EditAction.STAR,
    "noted": lambda edit: edit.action == EditAction.NOTE,
    "edited": lambda edit: edit.action == EditAction.QUESTION and edit.name in ("wording", "references", "interval"),
    "added": lambda edit: edit.action == EditAction.QUESTION and edit.name == "added",
}
_STATUSES = (Status.ACCEPTED, Status.DROPPED)
_STATES = (
    "unreviewed",
    "reviewed",
    *_MARKED,
    "disputed",
    "suspect",
    "unscored",
    *map(str, (*_STATUSES, *_UNSCORED, *Kind, *Check)),
)
COUNTED = {"right": (Outcome.RIGHT,), "wrong": (Outcome.WRONG, Outcome.UNPARSED, Outcome.REFUSED)}

_Test = Callable[[RunOutcomes], Mask]  # which of a run's answers count


def select(catalog: Catalog, query: str, verdicts: str = FINAL) -> NDArray[np.int64]:
    """The row ids of the questions for which every term holds."""
    chosen = ~catalog.has_status(Status.WITHDRAWN)
    selector = _Selector(catalog, verdicts)
    for term in parse(query):
        holds = reduce(np.logical_or, (selector.holds(term.field, value) for value in term.values))
        chosen &= ~holds if term.negated else holds
    return np.flatnonzero(chosen) + 1


def with_outcome(catalog: Catalog, runs: Iterable[Run], outcomes: Iterable[Outcome], verdicts: str = FINAL) -> Mask:
    """The questions to which any of the runs' answers has one of these outcomes."""
    return _with_any(catalog, runs, _having(outcomes, verdicts))


def sampled_answers(catalog: Catalog, query: str) -> list[EditTarget]:
    """The answers in the sets that the query asks for."""
    terms = [term for term in parse(query) if normalise_name(term.field or "") == "set" and not term.negated]
    found = (
        member
        for term in terms
        for name in term.values
        for member in catalog.members(EditAction.SET, wildcard_matcher(name))
    )
    return [member for member in dict.fromkeys(found) if member.run]


def completions(catalog: Catalog, query: str, limit: int = 40) -> list[str]:
    """Whole queries that finish the term being typed."""
    kept, field, typed = unfinished(query)
    typed = typed.casefold()
    if field is None:
        names = dict.fromkeys([*_SPECIAL, *catalog.field_names])
        return [f"{kept}{quote(name)}:" for name in names if typed and name.startswith(typed)]
    fitting = [value for value in _values(catalog, normalise_name(field), typed) if value and typed in value.casefold()]
    fitting.sort(key=lambda value: not value.casefold().startswith(typed))
    return [kept + quote(value) for value in fitting[:limit]]


def _values(catalog: Catalog, field: str, typed: str) -> Iterable[str]:
    names = [run.name for run in catalog.runs]
    if field in COUNTED:
        return [*_GROUPS, *names]
    if field == "is":
        return _STATES
    if field == "tag":
        return sorted({edit.name for edit in catalog.edits if edit.action == EditAction.TAG})
    if field == "set" or (field == "reel" and field not in catalog.field_names):
        return sorted(catalog.named(EditAction(field)))
    if field == "reviewer" and field not in catalog.field_names:
        return ["me", *sorted({edit.author for edit in catalog.edits if edit.action in REVIEW_ACTIONS})]
    if field == "said" and "=" not in typed:
        return [f"{name}=" for name in names]
    if field in ("ref", "said"):
        keys = sorted({option.key for text in catalog.options.values[:2000] for option in parse_options(text)})
        return keys if field == "ref" else [f"{name}={key}" for name in names for key in keys]
    return catalog.column(field).values if field in catalog.field_names else []


def _having(outcomes: Iterable[Outcome], verdicts: str) -> _Test:
    codes = [OUTCOME_CODES[outcome] for outcome in outcomes]
    return lambda own: reduce(np.logical_or, (own[verdicts] == code for code in codes))


def _with_any(catalog: Catalog, runs: Iterable[Run], counted: _Test) -> Mask:
    found = np.zeros(catalog.size, bool)
    for own in map(catalog.outcomes_of, runs):
        found |= own.count(counted(own), catalog.size) > 0
    return found


class _Selector:
    def __init__(self, catalog: Catalog, verdicts: str) -> None:
        self._catalog = catalog
        self._source = verdicts

    def holds(self, field: str | None, value: str) -> Mask:
        if field is None:
            return self._catalog.searchable.holding(value)
        match normalise_name(field):
            case "right" | "wrong" as name:
                return self._among(value, _having(COUNTED[name], self._source))
            case "is":
                return self._state(value.casefold())
            case "ref":
                return self._catalog.choices.references_fitting(value)
            case "said":
                return self._said(value)
            case "tag":
                fits = wildcard_matcher(value)
                return self._catalog.edit_index.having(lambda edit: edit.action == EditAction.TAG and fits(edit.name))
            case "set":
                return self._members(EditAction.SET, value)
            case "reel" if "reel" not in self._catalog.field_names:
                return self._members(EditAction.REEL, value)
            case "reviewer" if "reviewer" not in self._catalog.field_names:
                fits = wildcard_matcher(current_user() if value.casefold() == "me" else value)
                return self._catalog.edit_index.having(lambda edit: edit.action in REVIEW_ACTIONS and fits(edit.author))
            case "id":
                ids = self._column("id", value)
                for dataset in self._catalog.column("dataset").values:
                    if value.startswith(f"{dataset}/"):
                        ids |= self._column("dataset", dataset) & self._column("id", value[len(dataset) + 1 :])
                return ids
            case name:
                return self._column(name, value)

    def _column(self, name: str, value: str) -> Mask:
        column = self._catalog.column(name)
        found = column.fitting(value)
        # An id is text: 7 is not 007. It takes only a range written out as one.
        if not found.any() and (in_range := _range(value)) and (name != "id" or re.search(r"\.\.|[<>]", value)):
            found = in_range(column.numbers)
        return column.spread(found)

    def _share(self, run: Run, counted: _Test) -> tuple[Mask, Mask]:
        """Where a run answered, and where most of its repeats are counted."""
        own, size = self._catalog.outcomes_of(run), self._catalog.size
        replied = own.count(own[FINAL] != OUTCOME_CODES[Outcome.MISSING], size)
        return replied > 0, 2 * own.count(counted(own), size) > replied

    def _among(self, who: str, counted: _Test) -> Mask:
        group = who.casefold()
        if group not in _GROUPS:
            return self._share(self._catalog.find_run(who), counted)[1]
        runs = [run for run in self._catalog.runs if run.is_human == (group == "humans")]
        answered, hits = np.zeros((2, self._catalog.size), np.min_scalar_type(2 * len(runs)))
        for run in runs:
            replied, hit = self._share(run, counted)
            answered += replied.view(np.uint8)
            hits += (hit & replied).view(np.uint8)
        holds: Mask = 2 * hits > answered if group == "humans" else hits > 0
        return np.asarray(holds & (hits == answered)) if group == "all" else holds

    def _state(self, state: str) -> Mask:
        if state not in _STATES:
            raise CueLensError(f'There is no "is:{state}". Use one of: {", ".join(_STATES)}.')
        if state in tuple(Kind):
            return self._column("kind", state)
        if state in _MARKED:
            return self._catalog.edit_index.having(_MARKED[state])
        if state in ("reviewed", "unreviewed"):
            return np.asarray(self._catalog.edit_index.reviewed() == (state == "reviewed"))
        if state in _STATUSES:
            return self._catalog.has_status(Status(state))
        if state == "suspect" or state in tuple(Check):
            return self._catalog.suspects.questions(list(Check) if state == "suspect" else [Check(state)])
        if state == "disputed":
            return _with_any(self._catalog, self._catalog.runs, lambda own: own["disputed"])
        outcomes = [outcome for outcome in _UNSCORED if state in (outcome, "unscored")]
        return with_outcome(self._catalog, self._catalog.runs, outcomes, self._source)

    def _said(self, value: str) -> Mask:
        who, equals, label = value.rpartition("=")
        if not (equals and who and label):
            raise CueLensError(f'"said:{value}" needs a run and a label, as in said:RUN=B.')
        named = self._catalog.choices.options_fitting(label)

        def counted(own: RunOutcomes) -> Mask:
            said = own[f"{self._source}_said"]
            each = ((said == position) & questions[own.where] for position, questions in named.items())
            return reduce(np.logical_or, each, np.zeros(len(said), bool))

        return self._among(who, counted)

    def _members(self, action: EditAction, name: str) -> Mask:
        return self._catalog.mask_of(self._catalog.members(action, wildcard_matcher(name)))


def _range(value: str) -> Callable[[NDArray[np.float64]], Mask] | None:
    """A test for 3, 3..5, 3-5, 3.., ..5, >3, >=3, <5 or <=5. Times such as 1:30 count as numbers."""

    def number(text: str) -> float | None:
        return parse_time(text) if ":" in text else parse_number(text)

    if (exact := number(value)) is not None:
        return lambda found: found == exact
    if compared := re.fullmatch(r"([<>])(=?)(.+)", value):
        if (bound := number(compared[3])) is None:
            return None
        sign = 1 if compared[1] == ">" else -1
        return lambda found: (sign * (found - bound) > 0) | ((found == bound) & bool(compared[2]))
    if ends := re.fullmatch(r"(.*?)\.\.(.*)", value) or re.fullmatch(r"([\d.:]+)-([\d.:]+)", value):
        low, high = number(ends[1]) if ends[1] else -math.inf, number(ends[2]) if ends[2] else math.inf
        if low is not None and high is not None:
            return lambda found: (low <= found) & (found <= high)
    return None
