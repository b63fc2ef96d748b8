"""Lists the conditions that findings are searched among: fields' values and ranges, kinds, references and words.

They are chosen without looking at any answer, which the control of false findings relies on. Each is a query term, and
the query language itself says which questions it holds for.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuelens.core.analysis.data import AnalysisData, Respondent
from cuelens.core.analysis.table import QuestionIndices
from cuelens.core.query.catalog import Catalog, Mask
from cuelens.core.query.columns import Column
from cuelens.core.query.language import field_term, keyword_term, select, with_value
from cuelens.core.query.question_kinds import KINDS, kinds_of
from cuelens.core.query.run_setups import name_in_query
from cuelens.core.query.seen_frames import FRAMES_IN_INTERVAL
from cuelens.core.query.syntax import quote
from cuelens.core.query.track_fields import is_of_a_run, is_of_run
from cuelens.core.query.words import phrase_text
from cuelens.core.text import count_of

WORDS = "asks"  # the source of the conditions on a question's words
TASK_FIELDS = ("task", "group", "dataset")  # the benchmark's own ways of sorting its questions
_UNSEARCHED = ("id", "question", "video", "clip")  # each value of these is about one clip
_PROSE = ("clip_problem", "clip_words")  # measured fields that are sentences
_MOST_VALUES = 100  # of one field; the commonest are searched
_MOST_PHRASES = 800
_MOST_DECIMALS = 12  # a field with more distinct numbers than this, not all whole, is searched only by ranges
_CUTS = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 7 / 8, 15 / 16)  # the quantiles at which a field of numbers is cut
_LARGEST_SHARE = 0.8  # a larger slice is better described by what it leaves out
_LONGEST_VALUE = 60  # characters in a finding's sentence


class Condition(NamedTuple):
    """Something that holds for some of the questions."""

    source: str  # the field or the keyword that it tests
    term: str  # in the query language
    clause: str  # goes on from "questions", as in "about counting"
    measured: Mask | None = None  # for a measure, which of the search's questions have a value


class Conditions(NamedTuple):
    """The conditions of one search. No two hold for the same questions."""

    listed: list[Condition]
    holds: NDArray[np.bool_]  # a line for each condition, and a column for each question
    least: int  # the fewest questions that a slice may have, and that it may leave out

    def partly_measured(self) -> list[tuple[Mask, list[int]]]:
        """Returns each set of questions to which a measure is confined, with the positions of its conditions."""
        by_mask: dict[bytes, tuple[Mask, list[int]]] = {}
        for number, condition in enumerate(self.listed):
            if condition.measured is not None and not condition.measured.all():
                by_mask.setdefault(condition.measured.tobytes(), (condition.measured, []))[1].append(number)
        return list(by_mask.values())

    @classmethod
    def of(cls, data: AnalysisData, questions: QuestionIndices, seen_by: Sequence[Respondent] = ()) -> "Conditions":
        """Where two conditions hold for the same questions the plainer one is kept, so a task comes before words.

        The frames that the respondents `seen_by` saw make conditions too. So do a run's own signals and spans, if it is
        the only one.
        """
        catalog, least = data.catalog, max(10, len(questions) // 2000)
        most = min(_LARGEST_SHARE * len(questions), len(questions) - least)
        by_mask: dict[bytes, Condition] = {}

        by_frames = (_frame_conditions(data, respondent, questions) for respondent in seen_by)
        runs = [run.name for respondent in seen_by for run in respondent.runs]
        candidates = _candidates(catalog, questions, least, runs[0] if len(runs) == 1 else None)
        for condition, holds_anywhere in chain(*by_frames, candidates):
            data.check_cancelled()
            if least <= np.count_nonzero(holds := holds_anywhere[questions]) <= most:
                by_mask.setdefault(np.packbits(holds).tobytes(), condition)
        packed = np.frombuffer(b"".join(by_mask), np.uint8).reshape(len(by_mask), (len(questions) + 7) // 8)
        return cls(list(by_mask.values()), np.unpackbits(packed, axis=1, count=len(questions)).view(bool), least)


def _candidates(
    catalog: Catalog, questions: QuestionIndices, least: int, run: str | None
) -> Iterator[tuple[Condition, Mask]]:
    """Yields conditions, the plainest first, each with a mask of all the study's questions."""
    for name in dict.fromkeys([*TASK_FIELDS, *catalog.field_names]):
        stored = catalog.measured_fields.get(name, "")
        is_anothers = is_of_a_run(stored) and not (run and is_of_run(stored, run))
        if name not in _UNSEARCHED and stored not in _PROSE and not is_anothers:
            yield from _field_conditions(catalog, name, questions, least)
    for kind in KINDS:
        yield Condition("about", keyword_term(catalog, "about", kind), f"about {kind}"), kinds_of(catalog).about(kind)
    references = catalog.choices.common_references(questions, least)
    for text in [text for text in references if text.strip() and "*" not in text][:_MOST_VALUES]:
        is_letter = len(text) == 1 and "A" <= text <= "Z"
        clause = f"whose reference is {f'option {text}' if is_letter else _quoted(text)}"
        yield Condition("ref", f"ref:{quote(text)}", clause), catalog.choices.references_fitting(text)
    yield from _word_conditions(catalog, questions, least)


def _frame_conditions(
    data: AnalysisData, respondent: Respondent, questions: QuestionIndices
) -> Iterator[tuple[Condition, Mask]]:
    """Yields that no frame lay in the question's interval and, for a single run, that only a few did."""
    catalog, runs = data.catalog, respondent.runs
    if runs[0].is_human or not catalog.seen_frames.can_count:
        return
    who, name = (name_in_query(runs[0]), runs[0].name) if len(runs) == 1 else ("all", "the models")
    clauses = {"=0": f"where {name} saw no frame of the interval"}
    counts = catalog.frames_in_interval(runs[0])[questions]
    if len(runs) == 1 and len(known := np.sort(counts[np.isfinite(counts)])):
        for most in {int(known[int(share * (len(known) - 1))]) for share in _CUTS[:4]} - {0}:
            clauses[f"<={most}"] = f"where {name} saw at most {count_of(most, 'frame')} of the interval"
    measured = np.any([np.isfinite(catalog.frames_in_interval(run)[questions]) for run in runs], axis=0)
    for value, clause in clauses.items():
        term = keyword_term(catalog, FRAMES_IN_INTERVAL, quote(who + value))
        yield Condition(FRAMES_IN_INTERVAL, term, clause, measured), data.mask(select(catalog, term) - 1)


def _field_conditions(
    catalog: Catalog, name: str, questions: QuestionIndices, least: int
) -> Iterator[tuple[Condition, Mask]]:
    column, is_measure = catalog.column(name), name in catalog.measured_fields
    is_blank = with_value(column, "")[questions]
    measured = ~is_blank if is_measure else None

    def condition(value: str, clause: str) -> tuple[Condition, Mask]:
        return Condition(name, field_term(name, value), clause, measured), with_value(column, value)

    counts = np.bincount(column.codes[questions], minlength=len(column.values))
    numbers = None if name in TASK_FIELDS else _numbers(column, counts)
    distinct = np.unique(numbers) if numbers is not None else np.zeros(0)
    if len(distinct) <= _MOST_DECIMALS or not (distinct % 1).any():
        commonest = np.argsort(-counts, kind="stable")[:_MOST_VALUES]
        for value in _literal(column, (column.values[code] for code in commonest if counts[code] >= least)):
            shown = value if numbers is not None else _quoted(value)
            clause = f"in the {name} {shown}" if name in TASK_FIELDS else f"where {name} is {shown}"
            yield condition(value, clause)
    if numbers is not None and len(distinct) > 2:
        for cut in dict.fromkeys(_round_cut(numbers, share) for share in _CUTS):
            yield condition(f"<={cut}", f"where {name} is at most {cut}")
            yield condition(f">{cut}", f"where {name} is over {cut}")
    if is_blank.any() and not is_measure:  # a blank measure says only that nobody has measured it
        yield condition("", f"where {name} is blank")


def _numbers(column: Column, counts: NDArray[np.int64]) -> NDArray[np.float64] | None:
    """Returns the questions' values in rising order if nearly all that are not blank are numbers, and else None."""
    is_number = np.isfinite(column.numbers)
    filled = counts[np.array([bool(value.strip()) for value in column.values], bool)].sum()
    if not filled or counts[is_number].sum() < 0.9 * filled:
        return None
    return np.sort(np.repeat(column.numbers[is_number], counts[is_number]))


def _round_cut(rising: NDArray[np.float64], share: float) -> str:
    """Returns the number with the fewest digits that cuts the values nearly where their quantile does."""
    quantile = float(rising[int(share * (len(rising) - 1))])
    below, tolerance = np.searchsorted(rising, quantile, "right"), 0.1 * min(share, 1 - share) * len(rising)
    for digits in range(1, 18):
        text = np.format_float_positional(quantile, digits, fractional=False, trim="-")
        if abs(np.searchsorted(rising, float(text), "right") - below) <= tolerance:
            break
    return text


def _word_conditions(catalog: Catalog, questions: QuestionIndices, least: int) -> Iterator[tuple[Condition, Mask]]:
    """Yields the commonest phrases of the questions' texts, the shorter first, but "how many" before "many"."""
    kinds = kinds_of(catalog)
    uses = np.bincount(kinds.texts.codes[questions], minlength=len(kinds.texts.values))
    phrases, texts = kinds.words.common_phrases(least, weights=uses)
    commonest = np.argsort(-(texts @ uses), kind="stable")[:_MOST_PHRASES].tolist()
    for number in sorted(commonest, key=lambda number: (phrases[number][:-1] != ("how",), number)):
        holds = np.zeros(len(uses), bool)
        holds[texts.indices[texts.indptr[number] : texts.indptr[number + 1]]] = True
        text = phrase_text(phrases[number])
        yield (
            Condition(WORDS, keyword_term(catalog, WORDS, quote(text)), f"that say {_quoted(text)}"),
            kinds.texts.spread(holds),
        )


def _literal(column: Column, values: Iterable[str]) -> list[str]:
    """Leaves out blanks, and the values with a star that would select other values too, as a query's pattern."""
    return [value for value in values if value.strip() and ("*" not in value or column.fitting(value).sum() == 1)]


def _quoted(value: str) -> str:
    value = " ".join(value.split())
    return f"“{value if len(value) <= _LONGEST_VALUE else value[: _LONGEST_VALUE - 1] + '…'}”"
