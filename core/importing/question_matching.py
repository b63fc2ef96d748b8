"""Decides which of a dataset's questions each row of a file means. A row that is in doubt gets none.

A "mention" is what a row says of its question, which may be only an id or only a text. Rows are matched by id, unless
most of their texts then disagree. Otherwise they are matched by their text, options and clip. Row positions decide only
between like questions, and only if the counts allow it and nine rows in ten agree.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from cuelens.core.formats.contents import IdKind
from cuelens.core.records import Question
from cuelens.core.study.questions import StoredQuestion
from cuelens.core.text import fold_text

from .datasets import ContentKey, Dataset
from .similarity import (
    agree,
    are_distinctive,
    content_of,
    either_contains,
    have_other_id_prefixes,
    in_order_of,
    is_open_version,
    option_texts,
    same_fields,
    same_options,
    same_references,
    similar_text,
)
from .video_identity import clip_name, video_fields

# Why a row has no question. Each completes a sentence of the report: "3 of 40 rows ...".
NO_MATCH = "match no question"
AMBIGUOUS = "fit several questions equally well"
CONTRADICTORY = "give another right answer than the question with their id"

SAMPLE_SIZE = 200  # rows, spread over a file, from which its general properties are judged
_MAX_CANDIDATES = 300
_COPY_SHARE = 0.75  # of its questions, that a corrected copy of a file leaves as they were
_IN_ORDER_SHARE = 0.9  # of the rows, that must agree with the question in their position
_MAX_TASKS = 200

Match = StoredQuestion | str  # the question, or why there is none
_Candidates = dict[int, tuple[tuple[int, ...], StoredQuestion]]  # for one mention, by row: each question with its score


class MatchResult(NamedTuple):
    """The match of each mention in one dataset."""

    matches: list[Match]
    by_id: bool
    agreement: float = 1.0  # the share of the matches that agree in text, options and references

    @property
    def matched_count(self) -> int:
        return list(map(type, self.matches)).count(StoredQuestion)

    @property
    def is_complete(self) -> bool:
        return self.matched_count == len(self.matches)


class QuestionMatcher:
    """Matches one file's mentions against any dataset. `ids` says what the file's ids are worth."""

    def __init__(self, mentions: Sequence[Question], ids: IdKind, is_question_file: bool = False) -> None:
        self.mentions, self._ids, self._is_question_file = mentions, ids, is_question_file

    def match(self, dataset: Dataset, *, known_to_belong: bool = False) -> MatchResult:
        """Returns each mention's question. If the file is `known_to_belong` to the dataset, ids are trusted further."""
        if self._ids is IdKind.PER_TASK and not self._is_question_file:
            return MatchResult(self._by_task_sequence(dataset), by_id=True)
        if self._ids is IdKind.POSITIONS:
            return MatchResult(self._by_content(dataset, {}), by_id=False)
        with_id = dataset.with_ids(self.mentions)
        wrong_ids = {
            index
            for index, mention in enumerate(self.mentions)
            if mention.text and (stored := with_id[index]) and mention.text != stored.question.text
            if _has_text_of_another(mention, stored, dataset)
        }
        if 2 * len(wrong_ids) > len(with_id) - with_id.count(None):
            return MatchResult(self._by_content(dataset, {}), by_id=False)
        if wrong_ids and not self._is_question_file:
            settled: dict[int, Match] = {
                index: stored for index, stored in enumerate(with_id) if stored and index not in wrong_ids
            }
            return MatchResult(self._by_content(dataset, settled), True, len(settled) / (len(settled) + len(wrong_ids)))
        return self._by_id_if_sound(dataset, with_id, known_to_belong)

    def match_confirmed_ids(self, dataset: Dataset) -> list[StoredQuestion | None]:
        """Returns the question with each mention's id, if their words agree, or without words, their references."""

        def confirmed(mention: Question, stored: StoredQuestion | None) -> StoredQuestion | None:
            if stored is None:
                return None
            are_utterances = "utterance" in mention.fields and "utterance" in stored.question.fields
            is_same = similar_text if are_utterances else agree
            return stored if is_same(mention, stored.question) else None

        return [confirmed(mention, dataset.with_id(mention)) for mention in self.mentions]

    def is_copy_of(self, dataset: Dataset, result: MatchResult) -> bool:
        """Returns whether this is a copy of the dataset's question file: not renumbered, nor about other clips."""
        pairs = self._matched_pairs(result)
        if self._ids is IdKind.BENCHMARK and any(dataset.with_id(mention) is not stored for mention, stored in pairs):
            return False
        sample = pairs[:: len(pairs) // SAMPLE_SIZE + 1]
        is_templated = not are_distinctive([mention for mention, _ in sample])

        def is_same(mention: Question, stored: StoredQuestion) -> bool:
            known = stored.question
            if is_templated and mention.text and known.text and not same_fields(mention, known):
                return False
            has_same_text = "utterance" in mention.fields or either_contains(
                fold_text(mention.text), fold_text(known.text)
            )
            return has_same_text and agree(mention, known) and not dataset.has_other_clip(mention, stored)

        return sum(is_same(*pair) for pair in sample) >= _COPY_SHARE * len(sample)

    def only_shares_template(self, dataset: Dataset, result: MatchResult) -> bool:
        """Returns whether rows that all have one wording have other clips or references than their matches have."""
        pairs = self._matched_pairs(result)
        pairs = pairs[:: len(pairs) // SAMPLE_SIZE + 1]
        sample = [(mention, stored) for mention, stored in pairs if mention.text and stored.question.text]
        differing = sum(
            dataset.has_other_clip(mention, stored)
            or not same_references(in_order_of(stored.question, mention), stored.question)
            for mention, stored in sample
        )
        is_templated = not are_distinctive([mention for mention, _ in sample])
        return is_templated and differing > max(1, (1 - _COPY_SHARE) * len(sample))

    def asks_in_another_way(self, result: MatchResult) -> bool:
        """Returns whether these are the open version of the choices that they match, or the reverse."""
        pairs = self._matched_pairs(result)
        return sum(is_open_version(mention, stored.question) for mention, stored in pairs) > len(pairs) / 20

    def has_other_references(self, result: MatchResult) -> bool:
        """Returns whether rows that were matched without texts to compare often disagree about the right answer."""
        pairs = [(row, stored.question) for row, stored in self._matched_pairs(result)]
        agreements = [
            same_references(in_order_of(known, row, True), known)
            for row, known in pairs[:: len(pairs) // SAMPLE_SIZE + 1]
            if not (row.text and known.text)
        ]
        return agreements.count(False) > max(1, (1 - _COPY_SHARE) * len(agreements))

    def _matched_pairs(self, result: MatchResult) -> list[tuple[Question, StoredQuestion]]:
        pairs = zip(self.mentions, result.matches, strict=True)
        return [(mention, match) for mention, match in pairs if isinstance(match, StoredQuestion)]

    def _by_id_if_sound(
        self, dataset: Dataset, with_id: list[StoredQuestion | None], known_to_belong: bool
    ) -> MatchResult:
        """Takes the matches by id, unless half of them disagree with their rows and matching by content does better."""
        mentions, known = list(compress(self.mentions, with_id)), list(filter(None, with_id))
        step = len(known) // SAMPLE_SIZE + 1
        sample = [(mention, stored.question) for mention, stored in zip(mentions[::step], known[::step], strict=True)]
        if not self._is_question_file:  # each run may have had the options in another order
            sample = [(in_order_of(question, mention, True), question) for mention, question in sample]
        agreement = sum(agree(*pair) for pair in sample) / max(len(sample), 1)
        if agreement <= 0.5:
            # No ids are shared, or they count differently, as from 0 in one file and from 1 in the other.
            by_content = MatchResult(self._by_content(dataset, {}), by_id=False)
            with_texts = [(mention, question) for mention, question in sample if mention.text and question.text]
            has_same_texts = 2 * sum(similar_text(*pair) for pair in with_texts) >= len(with_texts)
            has_same_clips = 2 * sum(map(dataset.has_other_clip, mentions, known)) <= len(known)
            is_same_dataset = known_to_belong or (has_same_texts and has_same_clips)
            content_does_better = by_content.matched_count >= max(2, 2 * agreement * len(known), len(known) / 2)
            if content_does_better or not (known and is_same_dataset):
                return by_content
        if len(known) == len(with_id):
            return MatchResult([*known], True, agreement)
        settled = {
            index: stored or NO_MATCH
            for index, (mention, stored) in enumerate(zip(self.mentions, with_id, strict=True))
            if stored or (mention.id and self._ids is not IdKind.DERIVED)
        }
        return MatchResult(self._by_content(dataset, settled), True, agreement)

    @cached_property
    def _content_keys(self) -> list[ContentKey]:
        return [ContentKey.of(row, clip_name(row.videos) if row.videos else "") for row in self.mentions]

    def _by_content(self, dataset: Dataset, settled: dict[int, Match]) -> list[Match]:
        """Matches by text, options, clip and position all the mentions whose indices are not `settled`."""
        if len(settled) == len(self.mentions):
            return list(settled.values())
        if not (dataset.questions or settled):
            return [NO_MATCH] * len(self.mentions)
        by_position = _match_by_position(self.mentions, dataset, self._is_question_file)
        taken = {match.row for match in settled.values() if not isinstance(match, str)}
        all_candidates: list[_Candidates] = []
        too_common = set()  # the mentions that are like more questions than can be compared
        for index, (mention, key) in enumerate(zip(self.mentions, self._content_keys, strict=True)):
            candidates: _Candidates = {}
            all_candidates.append(candidates)
            if index in settled:
                continue
            similar = dataset.look_up("text and options", (key.text, key.options)) if key.text and key.options else []
            similar = similar or dataset.look_up("text", key.text) or dataset.look_up("options", key.options)
            if len(similar) > _MAX_CANDIDATES:
                too_common.add(index)
                similar = []
            in_position = [by_position[index]] if index in by_position else []
            for stored in (*similar, *in_position, *dataset.look_up("clip", key.clip)[:_MAX_CANDIDATES]):
                if mention.id and stored.row in taken:
                    continue
                if self._ids is IdKind.POSITIONS and stored.quoted and have_other_id_prefixes(mention, stored.question):
                    continue
                stored_key, is_in_position = dataset.content_key(stored), stored is by_position.get(index)
                if _may_be(mention, key, stored.question, stored_key, is_in_position):
                    score = _score(mention, key, stored.question, stored_key, is_in_position)
                    candidates[stored.row] = (score, stored)
            if not (candidates or mention.id) and (named := dataset.questions.get(mention.text)):
                candidates[named.row] = ((), named)  # its question column holds ids
        matches = _pick_best(all_candidates, [bool(mention.id) for mention in self.mentions])
        if not self._is_question_file:
            for index in too_common:
                if matches[index] == NO_MATCH:
                    matches[index] = AMBIGUOUS
        return [settled.get(index) or match for index, match in enumerate(matches)]

    def _by_task_sequence(self, dataset: Dataset) -> list[Match]:
        """Matches rows that name no task, though ids may repeat between tasks. Each task's rows follow one another."""
        with_id = [dataset.look_up("bare id", mention.id) for mention in self.mentions]
        agreeing = [
            [stored for stored in same_id if agree(mention, stored.question)]
            for mention, same_id in zip(self.mentions, with_id, strict=True)
        ]
        before, after = _sequence_lengths(agreeing, 1), _sequence_lengths(agreeing[::-1], -1)[::-1]
        all_candidates: list[_Candidates] = [
            {stored.row: ((up[_task_position(stored)] + down[_task_position(stored)],), stored) for stored in questions}
            for questions, up, down in zip(agreeing, before, after, strict=True)
        ]
        matches = _pick_best(all_candidates, [True] * len(all_candidates))
        return [
            CONTRADICTORY if match == NO_MATCH and same_id else match
            for match, same_id in zip(matches, with_id, strict=True)
        ]


def _has_text_of_another(mention: Question, stored: StoredQuestion, dataset: Dataset) -> bool:
    """Returns whether a row has the words of another question of the dataset, and is no misspelt copy of this one."""
    text = fold_text(mention.text)
    return not either_contains(text, fold_text(stored.question.text)) and bool(dataset.look_up("text", text))


def _may_be(mention: Question, key: ContentKey, known: Question, known_key: ContentKey, is_in_position: bool) -> bool:
    """Returns whether nothing rules out that a row means this question, and something speaks for it."""
    if key.clip and known_key.clip and key.clip != known_key.clip:
        return False
    if key.options and known_key.options and key.options != known_key.options and mention.text and known.text:
        return False
    if None not in (mention.start, known.start) and (mention.start, mention.end) != (known.start, known.end):
        return is_in_position and key.text == known_key.text
    if key.text and known_key.text:
        if either_contains(key.text, known_key.text):
            return True
        return is_in_position and same_references(mention, known) and similar_text(mention, known)
    return is_in_position or bool(key.clip and known_key.clip)


def _score(
    mention: Question, key: ContentKey, known: Question, known_key: ContentKey, is_in_position: bool
) -> tuple[int, ...]:
    task, known_task = (question.task.casefold().replace(" ", "_") for question in (mention, known))
    has_same_answers = same_options(mention, known) and same_references(mention, known)
    return is_in_position, key.text == known_key.text, has_same_answers, bool(task) and task == known_task


def _pick_best(all_candidates: list[_Candidates], is_exclusive: Sequence[bool]) -> list[Match]:
    """Returns each mention's one best candidate. Exclusive mentions are different questions, and cannot share one."""
    matches: list[Match] = []
    claims: dict[int, list[tuple[tuple[int, ...], int]]] = defaultdict(list)  # by question: each score and mention
    for index, candidates in enumerate(all_candidates):
        if not candidates:
            matches.append(NO_MATCH)
            continue
        top_score = max(score for score, _ in candidates.values())
        best = [stored for score, stored in candidates.values() if score == top_score]
        matches.append(best[0] if len(best) == 1 else AMBIGUOUS)
        if len(best) == 1 and is_exclusive[index]:
            claims[best[0].row].append((top_score, index))
    for rivals in claims.values():
        rivals.sort(reverse=True)
        is_tied = len(rivals) > 1 and rivals[0][0] == rivals[1][0]
        for _, index in rivals if is_tied else rivals[1:]:
            matches[index] = AMBIGUOUS if is_tied else NO_MATCH
    return matches


def _task_position(stored: StoredQuestion) -> tuple[str, int]:
    return stored.question.task, stored.question.position or 0


def _sequence_lengths(candidates: list[list[StoredQuestion]], step: int) -> list[dict[tuple[str, int], int]]:
    """Returns, for each candidate of each row, how many rows up to it follow its task's order without a gap."""
    lengths: list[dict[tuple[str, int], int]] = [{}]
    for questions in candidates:
        previous, positions = lengths[-1], map(_task_position, questions)
        lengths.append({(task, number): previous.get((task, number - step), 0) + 1 for task, number in positions})
    return lengths[1:]


# Matching by position, which is all that tells like questions apart.


class _Indexed(NamedTuple):
    number: int  # among the mentions, or among the dataset's questions
    question: Question


_ByPosition = dict[int, _Indexed]
_Pairs = list[tuple[_Indexed, _Indexed]]


def _match_by_position(
    mentions: Sequence[Question], dataset: Dataset, is_question_file: bool
) -> dict[int, StoredQuestion]:
    """Returns, by index, the question in each mention's position, where the counts allow it and nearly all agree.

    A result file may count through just one task of the question file.
    """
    rows = _by_position([_Indexed(*pair) for pair in enumerate(mentions)])
    if not rows:
        return {}
    known = list(dataset.questions.values())
    questions = [_Indexed(number, stored.question) for number, stored in enumerate(known)]
    pairs: _Pairs = []
    if dataset.source is not None:
        originals = _by_position([entry for entry in reversed(questions) if not known[entry.number].quoted])
        pairs = _pair_up(rows, originals) if is_question_file else _pair_results(rows, originals)
    else:
        for of_one_file in _grouped(questions, lambda entry: known[entry.number].source):
            quoted = _by_position(of_one_file)
            if is_question_file:
                pairs += [(row, entry) for entry, row in _pair_results(quoted, rows)]
            elif not have_other_id_prefixes(mentions[0], of_one_file[0].question):
                pairs += _pair_up(rows, quoted)
    return {row.number: known[entry.number] for row, entry in pairs}


def _by_position(entries: Sequence[_Indexed]) -> _ByPosition:
    return {entry.question.position: entry for entry in entries if entry.question.position is not None}


def _grouped(entries: Sequence[_Indexed], key: Callable[[_Indexed], Hashable]) -> list[list[_Indexed]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry)
    return list(groups.values())


def _pair_results(results: _ByPosition, originals: _ByPosition) -> _Pairs:
    """Pairs a result file's rows with those of a whole question file, or else of its only task that fits."""

    def pair_with(part: _ByPosition) -> _Pairs:
        return _pair_up(results, part) if results and part and max(results) <= max(part) else []

    if pairs := pair_with(originals):
        return pairs
    tasks = _grouped([originals[position] for position in sorted(originals)], lambda entry: entry.question.task)
    fitting = [pairs for task in tasks[:_MAX_TASKS] if (pairs := pair_with(dict(enumerate(task))))]
    return fitting[0] if len(fitting) == 1 else []


def _pair_up(left: _ByPosition, right: _ByPosition) -> _Pairs:
    """Returns the pairs that have the same position, or none if too many of them disagree.

    Without texts, the two must have the same count, and every reference must agree.
    """
    pairs = [(entry, right[position]) for position, entry in left.items() if position in right]
    has_texts = all(first.question.text and second.question.text for first, second in pairs)
    if not (has_texts or len(pairs) == len(left) == len(right)):
        return []
    tolerated = max((1 - _IN_ORDER_SHARE) * len(pairs), 1) if has_texts and len(pairs) > 3 else 0
    disagreements = 0
    for (_, first), (_, second) in pairs:
        agrees = (
            same_references(first, second)
            and same_options(first, second)
            and (first.text == second.text or either_contains(fold_text(first.text), fold_text(second.text)))
            and (has_texts or bool(first.references and second.references))
        )
        if not agrees:
            disagreements += 1
            if disagreements > tolerated:
                return []
    return pairs


# Matching a question file with its earlier version.


def follow_renumbering(rows: Sequence[Question], matches: Sequence[Match], dataset: Dataset) -> list[Match]:
    """Returns the matches, corrected so that a row that is exactly some other question of the dataset is that question.

    References play no part, because correcting one leaves a question what it was.
    """
    videos = dataset.videos
    has_options, has_videos = any(row.options for row in rows), any(row.videos for row in rows)
    has_times = any(row.start is not None for row in rows)
    video_columns = sorted(video_fields({name: "" for row in rows for name in row.fields}))

    def identity(question: Question, clip: str, named: str) -> Hashable:
        fields = video_fields(question.fields) if video_columns else {}
        return (
            fold_text(question.text),
            has_options and option_texts(question),
            has_videos and videos.identity(clip, named),
            has_times and (question.start, question.end),
            *map(fields.get, video_columns),
        )

    def stored_identity(stored: StoredQuestion) -> Hashable:
        return identity(stored.question, dataset.clip_name(stored), videos.named_video(stored.clip))

    confirmed = set()  # the rows in the study of the questions whose match stands
    unconfirmed: dict[Hashable, list[int]] = defaultdict(list)  # the indices of the other rows, by identity
    for index, (row, match) in enumerate(zip(rows, matches, strict=True)):
        if not isinstance(match, str) and _is_unchanged(row, match, dataset):
            confirmed.add(match.row)
            continue
        key = identity(row, clip_name(row.videos), row.videos[0]) if row.videos else identity(row, "", "")
        if not isinstance(match, str) and (match.quoted or key == stored_identity(match)):
            confirmed.add(match.row)
        else:
            unconfirmed[key].append(index)
    if not unconfirmed:
        return list(matches)

    available: dict[Hashable, list[StoredQuestion]] = defaultdict(list)
    for stored in dataset.questions.values():
        if not (stored.quoted or stored.row in confirmed):
            available[stored_identity(stored)].append(stored)
    renumbered: dict[int, StoredQuestion] = {}
    for key, indices in unconfirmed.items():
        if len(indices) == len(available[key]):
            in_order = sorted(available[key], key=lambda stored: stored.question.position or 0)
            renumbered.update(zip(indices, in_order, strict=True))
    taken = {stored.row for stored in renumbered.values()}
    corrected = [
        renumbered.get(index) or (NO_MATCH if isinstance(match, StoredQuestion) and match.row in taken else match)
        for index, match in enumerate(matches)
    ]
    taken = {match.row for match in corrected if isinstance(match, StoredQuestion)}
    for index, row in enumerate(rows):  # any other row is a new version of the question that has its id
        holder = dataset.with_id(row) if isinstance(corrected[index], str) else None
        if holder and not (holder.quoted or holder.row in taken):
            corrected[index] = holder
    return corrected


def follow_corrected_videos(
    rows: Sequence[Question], matches: Sequence[Match], earlier: Sequence[StoredQuestion]
) -> list[Match]:
    """Returns the matches of a file without ids, corrected for the rows whose video it has changed.

    A row that matches nothing is that one of the file's `earlier` questions which had its position and its text.
    """
    taken = {match.row for match in matches if isinstance(match, StoredQuestion)}
    unmatched = {
        (stored.question.position, fold_text(stored.question.text)): stored
        for stored in earlier
        if stored.row not in taken
    }
    return [
        unmatched.get((row.position, fold_text(row.text)), match) if match == NO_MATCH else match
        for row, match in zip(rows, matches, strict=True)
    ]


def _is_unchanged(row: Question, stored: StoredQuestion, dataset: Dataset) -> bool:
    """Returns whether a row is exactly its question. It is a quick test, which most rows of a corrected file pass."""
    if content_of(row) != content_of(stored.question):
        return False
    return next(iter(row.videos), "") == dataset.videos.named_video(stored.clip)
