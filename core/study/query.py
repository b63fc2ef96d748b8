"""Which questions a query selects, and what could be typed next."""

import math
import re
from collections.abc import Callable, Iterable
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from ..errors import CueLensError
from ..records import Kind, Outcome, Run, Status
from ..scoring.checks import Check
from ..scoring.verdicts import FINAL, NO_LABEL
from ..text import field_name, fold, parse_number, parse_time
from .catalog import Catalog, Mask
from .edits import REVIEWS, Act, Edit, Target, current_user
from .outcomes import CODE, Packed
from .query_syntax import parse, quote, unfinished
from .questions import parse_options, parse_references

_SPECIAL = ("wrong", "right", "is", "ref", "said", "tag", "set", "reel", "reviewer")
_GROUPS = ("all", "any", "humans")
_UNSCORED = tuple(outcome for outcome in Outcome if not outcome.scored)
_MARKED: dict[str, Callable[[Edit], bool]] = {
    "reviewed": lambda edit: edit.action in REVIEWS,
    "starred": lambda edit: edit.action == Act.STAR,
    "noted": lambda edit: edit.action == Act.NOTE,
    "edited": lambda edit: edit.action == Act.QUESTION and edit.name in ("wording", "references", "interval"),
    "added": lambda edit: edit.action == Act.QUESTION and edit.name == "added",
}
_STATUSES = (Status.ACCEPTED, Status.DROPPED)
_STATES = (
    "unreviewed",
    *_MARKED,
    "disputed",
    "suspect",
    "unscored",
    *map(str, (*_STATUSES, *_UNSCORED, *Kind, *Check)),
)
COUNTED = {"right": (Outcome.RIGHT,), "wrong": (Outcome.WRONG, Outcome.UNPARSED, Outcome.REFUSED)}


def select(catalog: Catalog, query: str, verdicts: str = FINAL) -> NDArray[np.int64]:
    """The row ids of the questions for which every term holds."""
    chosen = ~catalog.has_status(Status.WITHDRAWN)
    selector = _Selector(catalog, verdicts)
    for term in parse(query):
        holds = reduce(np.logical_or, (selector.holds(term.field, value) for value in term.values))
        chosen &= ~holds if term.negated else holds
    return np.flatnonzero(chosen) + 1


def wrong_rows(catalog: Catalog, run: Run) -> NDArray[np.int32]:
    """The questions to which any of the run's answers is wrong."""
    packed = catalog.outcomes[run.row]
    return np.asarray(packed["question"][np.isin(packed[FINAL], [CODE[outcome] for outcome in COUNTED["wrong"]])])


def sampled_answers(catalog: Catalog, query: str) -> list[Target]:
    """The answers in the sets that the query asks for."""
    terms = [term for term in parse(query) if field_name(term.field or "") == "set" and not term.negated]
    found = (member for term in terms for name in term.values for member in catalog.members(Act.SET, _matcher(name)))
    return [member for member in dict.fromkeys(found) if member.run]


def completions(catalog: Catalog, query: str, limit: int = 40) -> list[str]:
    """Whole queries that finish the term being typed."""
    kept, field, typed = unfinished(query)
    typed = typed.casefold()
    if field is None:
        names = dict.fromkeys([*_SPECIAL, *catalog.field_names])
        return [f"{kept}{quote(name)}:" for name in names if typed and name.startswith(typed)]
    fitting = [value for value in _values(catalog, field_name(field), typed) if value and typed in value.casefold()]
    fitting.sort(key=lambda value: not value.casefold().startswith(typed))
    return [kept + quote(value) for value in fitting[:limit]]


def _values(catalog: Catalog, field: str, typed: str) -> Iterable[str]:
    names = [run.name for run in catalog.runs]
    if field in COUNTED:
        return [*_GROUPS, *names]
    if field == "is":
        return _STATES
    if field == "tag":
        return sorted({edit.name for edit in catalog.edits if edit.action == Act.TAG})
    if field == "set" or (field == "reel" and field not in catalog.field_names):
        return sorted(catalog.named(Act(field)))
    if field == "reviewer" and field not in catalog.field_names:
        return ["me", *sorted({edit.author for edit in catalog.edits if edit.action in REVIEWS})]
    if field == "said" and "=" not in typed:
        return [f"{name}=" for name in names]
    if field in ("ref", "said"):
        keys = sorted({option.key for text in catalog.options.values[:2000] for option in parse_options(text)})
        return keys if field == "ref" else [f"{name}={key}" for name in names for key in keys]
    return catalog.column(field).values if field in catalog.field_names else []


class _Selector:
    def __init__(self, catalog: Catalog, verdicts: str) -> None:
        self._catalog = catalog
        self._source = verdicts

    def holds(self, field: str | None, value: str) -> Mask:
        if field is None:
            word = value.casefold()
            return np.array([word in text for text in self._catalog.searchable], bool)
        match field_name(field):
            case "right" | "wrong" as name:
                return self._verdict(COUNTED[name], value)
            case "is":
                return self._state(value.casefold())
            case "ref":
                return self._reference(value)
            case "said":
                return self._said(value)
            case "tag":
                fits = _matcher(value)
                return self._edited(lambda edit: edit.action == Act.TAG and fits(edit.name))
            case "set":
                return self._members(Act.SET, value)
            case "reel" if "reel" not in self._catalog.field_names:
                return self._members(Act.REEL, value)
            case "reviewer" if "reviewer" not in self._catalog.field_names:
                fits = _matcher(current_user() if value.casefold() == "me" else value)
                return self._edited(lambda edit: edit.action in REVIEWS and fits(edit.author))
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
        fits = _matcher(value)
        found = [fits(text) for text in column.values]
        # An id is text: 7 is not 007. It takes only a range written out as one.
        if not any(found) and (in_range := _range(value)) and (name != "id" or re.search(r"\.\.|[<>]", value)):
            found = [(number := parse_number(text)) is not None and in_range(number) for text in column.values]
        return np.asarray(column.spread(found), bool)

    def _share(self, run: Run, counted: Callable[[Packed], Mask]) -> tuple[Mask, Mask]:
        """Where a run answered, and where most of its repeats are counted."""
        packed = self._catalog.outcomes[run.row]
        rows, size = packed["question"] - 1, self._catalog.size
        replied = np.bincount(rows[packed[FINAL] != CODE[Outcome.MISSING]], minlength=size)
        return replied > 0, 2 * np.bincount(rows[counted(packed)], minlength=size) > replied

    def _verdict(self, outcomes: tuple[Outcome, ...], who: str) -> Mask:
        wanted = np.array([outcome in outcomes for outcome in Outcome])
        return self._among(who, lambda packed: wanted[packed[self._source]])

    def _among(self, who: str, counted: Callable[[Packed], Mask]) -> Mask:
        group = who.casefold()
        if group not in _GROUPS:
            return self._share(self._catalog.find_run(who), counted)[1]
        answered, hits = np.zeros((2, self._catalog.size), np.int32)
        for run in self._catalog.runs:
            if run.is_human == (group == "humans"):
                replied, hit = self._share(run, counted)
                answered += replied
                hits += hit & replied
        holds: Mask = 2 * hits > answered if group == "humans" else hits > 0
        return np.asarray(holds & (hits == answered)) if group == "all" else holds

    def _state(self, state: str) -> Mask:
        if state not in _STATES:
            raise CueLensError(f'There is no "is:{state}". Use one of: {", ".join(_STATES)}.')
        if state in tuple(Kind):
            return self._column("kind", state)
        if state in _MARKED:
            return self._edited(_MARKED[state])
        if state == "unreviewed":
            return ~self._state("reviewed")
        if state in _STATUSES:
            return self._catalog.has_status(Status(state))
        if state == "suspect" or state in tuple(Check):
            return self._catalog.suspects.questions(list(Check) if state == "suspect" else [Check(state)])
        found = np.zeros(self._catalog.size, bool)
        for packed in self._catalog.outcomes.values():
            if state == "disputed":
                hit = packed["disputed"]
            else:
                hit = np.isin(packed[self._source], [CODE[o] for o in _UNSCORED if state in (o, "unscored")])
            found[packed["question"][hit] - 1] = True
        return found

    def _reference(self, value: str) -> Mask:
        fits = _matcher(value)
        options, references = self._catalog.options, self._catalog.references
        pairs = list(zip(options.codes.tolist(), references.codes.tolist(), strict=True))
        holds = {}
        for pair in set(pairs):
            texts = dict(parse_options(options.values[pair[0]]))
            keys = parse_references(references.values[pair[1]])
            holds[pair] = any(fits(key) or fits(texts.get(key, key)) for key in keys)
        return np.array([holds[pair] for pair in pairs], bool)

    def _said(self, value: str) -> Mask:
        who, equals, label = value.rpartition("=")
        if not (equals and who and label):
            raise CueLensError(f'"said:{value}" needs a run and a label, as in said:RUN=B.')
        fits = _matcher(label)
        column = self._catalog.options
        lists = [parse_options(text) for text in column.values]
        # The extra last places are where the negative positions of "read no option" land.
        named = np.zeros((len(lists), max(map(len, lists), default=0) + 1 + len(NO_LABEL)), bool)
        for code, options in enumerate(lists):
            named[code, : len(options)] = [fits(key) or fits(text) for key, text in options]
        return self._among(who, lambda p: named[column.codes[p["question"] - 1], p[f"{self._source}_said"]])

    def _edited(self, counts: Callable[[Edit], bool]) -> Mask:
        return self._catalog.mask_of(edit.target for edit in self._catalog.edits if counts(edit))

    def _members(self, action: Act, name: str) -> Mask:
        return self._catalog.mask_of(self._catalog.members(action, _matcher(name)))


def _matcher(value: str) -> Callable[[str], bool]:
    """Equal but for case and spacing; a star stands for any text."""
    wanted = fold(value)
    if "*" not in wanted:
        return lambda text: fold(text) == wanted
    first, *middle, last = wanted.split("*")

    def fits(text: str) -> bool:
        text, at = fold(text), len(first)
        for part in middle:
            found = text.find(part, at)
            at = found + len(part) if found >= 0 else len(text) + 1
        return text.startswith(first) and text.endswith(last) and at <= len(text) - len(last)

    return fits


def _range(value: str) -> Callable[[float], bool] | None:
    """A test for 3, 3..5, 3-5, 3.., ..5, >3, >=3, <5 or <=5. Times such as 1:30 count as numbers."""

    def number(text: str) -> float | None:
        return parse_time(text) if ":" in text else parse_number(text)

    if (exact := number(value)) is not None:
        return lambda found: found == exact
    if compared := re.fullmatch(r"([<>])(=?)(.+)", value):
        if (bound := number(compared[3])) is None:
            return None
        sign = 1 if compared[1] == ">" else -1
        return lambda found: sign * (found - bound) > 0 or (found == bound and bool(compared[2]))
    if ends := re.fullmatch(r"(.*?)\.\.(.*)", value) or re.fullmatch(r"([\d.:]+)-([\d.:]+)", value):
        low, high = number(ends[1]) if ends[1] else -math.inf, number(ends[2]) if ends[2] else math.inf
        if low is not None and high is not None:
            return lambda found: low <= found <= high
    return None
