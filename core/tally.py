"""Counts who gave which answer to one question. `cases.CaseSummary.tally` is the way in."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from .records import Question, Run
from .scoring.kinds import kind_of
from .scoring.verdicts import answer_key_of
from .text import count_of

NO_OPTION, REPEATS_DIFFER = "No option read", "Repeats differ"
_NO_ANSWER = "No answer read"  # in place of NO_OPTION, where an answer is not one option


class TallyEntry(NamedTuple):
    """One option or answer in a tally, with those who chose it."""

    words: str
    is_reference: bool
    runs: Sequence[Run] = ()  # the models and people who chose it
    share: float = 0.0  # of all who are counted
    is_listed: bool = True  # whether the question itself has it, as an option or a reference

    @property
    def who(self) -> list[str]:
        """Labels such as "Reference", "2 people" and "1 model"."""
        people = sum(run.is_human for run in self.runs)
        parts = ["Reference"] if self.is_reference else []
        if people:
            parts.append(count_of(people, "person", "people"))
        if models := len(self.runs) - people:
            parts.append(count_of(models, "model"))
        return parts


def tally_of(
    question: Question, choices: Sequence[tuple[Run, str]], most: int
) -> tuple[list[TallyEntry], list[TallyEntry]]:
    """Returns the entries to show, and then the options that are left over, which nobody chose.

    `choices` has each run with the answer that was read, or with NO_OPTION or REPEATS_DIFFER.
    """
    kind = kind_of(question)
    if kind.needs_judge:
        return [TallyEntry(reference, True) for reference in question.references], []
    by_choice: dict[str, list[Run]] = defaultdict(list)
    for run, choice in choices:
        by_choice[choice].append(run)
    unread = {NO_OPTION: NO_OPTION if kind.picks_one else _NO_ANSWER, REPEATS_DIFFER: REPEATS_DIFFER}
    last = [TallyEntry(unread[key], False, by_choice.pop(key), is_listed=False) for key in unread if key in by_choice]
    entries = [*(_options(question, by_choice) if kind.picks_one else _answers(question, by_choice, most)), *last]
    entries = [entry._replace(share=len(entry.runs) / max(len(choices), 1)) for entry in entries]
    if not kind.picks_one or len(question.options) <= most:
        return entries, []
    return [entry for entry in entries if entry.who], [entry for entry in entries if not entry.who]


def _options(question: Question, by_choice: dict[str, list[Run]]) -> list[TallyEntry]:
    kind, keys = kind_of(question), [key for key, _ in question.options]
    right = kind.right_keys(question)
    entries = [TallyEntry(kind.words(question, key), key in right, by_choice[key]) for key in keys]
    return entries + [TallyEntry(f"{text} (not an option)", True) for text in question.references if text not in keys]


def _answers(question: Question, by_choice: dict[str, list[Run]], most: int) -> list[TallyEntry]:
    """Returns the reference with all who are right, and then the other answers, of which the rarest share an entry."""
    kind, key = kind_of(question), answer_key_of(question)
    right: list[Run] = []
    by_words: dict[str, list[Run]] = defaultdict(list)
    for answer, runs in by_choice.items():
        check = kind.compare(answer, key)
        (right if check and check.is_right else by_words[kind.tally_words(question, answer, check)]).extend(runs)
    entries = [TallyEntry(kind.reference_words(question), True, right)] if question.references else []
    commonest = sorted(by_words.items(), key=lambda pair: -len(pair[1]))
    entries += [TallyEntry(words, False, runs, is_listed=False) for words, runs in commonest]
    if len(entries) <= most:
        return entries
    rare = entries[most - 1 :]
    runs = [run for entry in rare for run in entry.runs]
    return [*entries[: most - 1], TallyEntry(count_of(len(rare), "other answer"), False, runs, is_listed=False)]
