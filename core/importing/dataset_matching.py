"""Decides which dataset a file belongs to, where neither the file nor the user names one.

A second question file joins a dataset only as a copy of its first: its ids must mean the same questions, and three in
four of those that they share must be the same. Any other, such as a renumbered subset, is a separate dataset. A result
file joins the dataset that its rows fit best. If several fit and nothing tells them apart, the import stops.
"""

from collections.abc import Container, Mapping
from typing import NamedTuple

from cuelens.core.errors import InDoubt
from cuelens.core.formats.contents import Contents, IdKind

from .datasets import Dataset, Datasets, default_dataset_name
from .id_joins import WEAK_LEAD, JoinEvidence, choose_dataset, dataset_beside
from .options import dataset_choice
from .question_matching import AMBIGUOUS, NO_MATCH, MatchResult, QuestionMatcher
from .similarity import are_distinctive

_RIVAL_SHARE = 0.8  # a dataset is a rival if bare ids fit it this well, against the one that they fit best


class DatasetMatch(NamedTuple):
    """The dataset that a file belongs to, with the question that each of its rows means."""

    dataset: Dataset
    result: MatchResult
    is_supplement: bool = False  # the file only adds to these questions, which it was joined to by their text


class _DatasetFit(NamedTuple):
    """How well a file's rows fit a dataset. A greater tuple is a better fit."""

    agreeing_rows: int
    matched_rows: int
    clip_score: int  # minus the number of rows, of the first 200, that name another video than their question has
    was_answered_before: bool
    by_id: bool


class DatasetMatcher:
    """Chooses the dataset for the rows that `matcher` holds, which are those of `contents` or some of them."""

    def __init__(
        self, datasets: Datasets, contents: Contents, matcher: QuestionMatcher, is_overwritten: bool = False
    ) -> None:
        self._datasets, self._contents, self._matcher = datasets, contents, matcher
        self._is_overwritten = is_overwritten
        self._is_question_file = bool(contents.questions) and not contents.quoted
        self._answered_before = datasets.answered_by(contents.path)
        self._ambiguous: list[Dataset] = []  # in which most of the file's questions fit several
        self._asked_otherwise: list[Dataset] = []  # which have its questions as choices where it has them open

    def for_questions(self, source: int, warnings: list[str]) -> DatasetMatch:
        """Returns the dataset for a file's questions, which is a new one if none fits.

        A file that was imported before keeps its dataset, and one that repeats a dataset's questions joins it.
        """
        datasets, contents, matcher = self._datasets, self._contents, self._matcher
        name = contents.dataset or default_dataset_name(contents.path, contents.quoted)
        candidates, filled_before = datasets.compatible_with(contents), datasets.with_questions_from(source)
        for dataset in sorted(candidates, key=lambda dataset: dataset.row not in self._answered_before):
            if dataset.source == source or dataset.row in filled_before:
                result = matcher.match(dataset, known_to_belong=True)
                if dataset.source == source or not self._is_asked_otherwise(dataset, result):
                    return DatasetMatch(dataset, result)
        if contents.ids is not IdKind.PER_TASK and (best := self._best(candidates)):
            if best.dataset.source is None and not (contents.quoted or best.dataset.is_only_annotated_by(contents)):
                datasets.set_question_file(best.dataset, name, contents, source)
            return best

        nothing = MatchResult([NO_MATCH] * len(matcher.mentions), by_id=False)
        if same_name := next((dataset for dataset in candidates if dataset.name == name), None):
            if contents.is_one_of_several and same_name.info.get("family", "") == contents.family:
                is_by_task = contents.ids is IdKind.PER_TASK
                return DatasetMatch(
                    same_name, matcher.match(same_name, known_to_belong=True) if is_by_task else nothing
                )
            is_beside = contents.quoted and same_name.source is None and same_name not in self._asked_otherwise
            if is_beside and not any(map(same_name.with_id, matcher.mentions)):
                return DatasetMatch(same_name, nothing)  # result files side by side that cover different questions
        if self._asked_otherwise:
            name = f"{self._asked_otherwise[0].name}-{'choice' if matcher.mentions[0].options else 'open'}"
        new = datasets.get_or_create(datasets.unused_name(name, contents.path), contents, source)
        if self._ambiguous:
            warnings.append(
                f"its questions look like those of {self._ambiguous[0].name}, but neither ids nor order say which is "
                f"which, so they were kept apart as {new.name}."
            )
        return DatasetMatch(new, nothing)

    def for_answers(self, excluded: Container[Dataset] = ()) -> DatasetMatch | None:
        """Returns the dataset that has the questions that the rows are about, or None if there is none."""
        datasets, contents = self._datasets, self._contents
        if contents.ids is IdKind.PER_TASK and (family := datasets.of_family(contents.family, pools=False)):
            return self._best(family) or DatasetMatch(family[0], self._matcher.match(family[0]))
        candidates = [dataset for dataset in datasets.compatible_with(contents) if dataset not in excluded]
        pools = [] if contents.family else [dataset for dataset in datasets.by_name.values() if dataset.is_pool]
        return self._best(candidates) or self._best(pools)

    def _best(self, candidates: list[Dataset]) -> DatasetMatch | None:
        """Returns the dataset that the rows fit best. Raises InDoubt if several do, and nothing tells them apart."""
        contents, matcher = self._contents, self._matcher
        fitting: dict[Dataset, MatchResult] = {}
        for dataset in sorted(candidates, key=lambda dataset: not any(map(dataset.with_id, matcher.mentions[:20]))):
            shares_ids = any(map(dataset.with_id, matcher.mentions))
            if not shares_ids and any(result.by_id and result.is_complete for result in fitting.values()):
                break  # matching by content is slow, and cannot do better
            result = matcher.match(dataset)
            if contents.questions and 2 * result.matches.count(AMBIGUOUS) >= len(result.matches):
                self._ambiguous.append(dataset)
            if self._is_question_file and dataset.source is not None and not matcher.is_copy_of(dataset, result):
                if self._is_supplement_to(dataset, result):
                    return DatasetMatch(dataset, result, is_supplement=True)
            elif self._fits(dataset, result):
                fitting[dataset] = result
        if not fitting:
            return None
        best = self._choose(fitting)
        return DatasetMatch(best, fitting[best])

    def _fits(self, dataset: Dataset, result: MatchResult) -> bool:
        """Returns whether enough rows match for the file to belong to this dataset."""
        matched = result.matched_count
        if not (matched and self._contents.questions):
            return matched > 0
        if self._matcher.only_shares_template(dataset, result):
            return False
        if self._is_asked_otherwise(dataset, result):
            return False
        if dataset.source is None and self._matcher.has_other_references(result):
            return False
        # A few like texts do not make two sets of questions one.
        return result.by_id or 2 * matched >= min(len(result.matches), len(dataset.questions))

    def _is_asked_otherwise(self, dataset: Dataset, result: MatchResult) -> bool:
        """Returns whether the dataset has as choices the questions that the file has open, or the reverse."""
        has_options = any(stored.question.options for stored in dataset.questions.values())
        if (self._contents.is_open_version and has_options) or self._matcher.asks_in_another_way(result):
            self._asked_otherwise.append(dataset)
        return dataset in self._asked_otherwise

    def _is_supplement_to(self, dataset: Dataset, result: MatchResult) -> bool:
        """Returns whether the file has all the dataset's questions under other ids, and is no full copy of them.

        That is so if only one of the two has options, or only one has references.
        """
        rows = self._contents.questions
        if result.by_id or not result.matched_count == len(rows) >= dataset.size:
            return False
        known = [stored.question for stored in dataset.questions.values()]
        differs_in_options = any(row.options for row in rows) != any(question.options for question in known)
        differs_in_references = any(row.references for row in rows) != any(question.references for question in known)
        return (differs_in_options or differs_in_references) and are_distinctive(rows)

    def _choose(self, fitting: Mapping[Dataset, MatchResult]) -> Dataset:
        """Returns the one of the fitting datasets that the file means, or raises InDoubt."""
        contents, evidence = self._contents, JoinEvidence(self._contents, self._matcher.mentions)
        fits = {dataset: self._fit(dataset, result) for dataset, result in fitting.items()}
        has_questions = contents.questions and not contents.has_only_ids
        if has_questions or contents.family or evidence.has_distinctive_texts:
            best_fit = max(fits.values())
            rivals = [dataset for dataset, fit in fits.items() if fit == best_fit]
        else:
            rivals = self._rivals_for_bare_ids(fits, evidence)
        if len(rivals) == 1 or (self._is_question_file and all(dataset.source is None for dataset in rivals)):
            return rivals[0]
        if all(fitting[dataset].by_id for dataset in rivals):
            return choose_dataset(evidence, rivals, self._datasets.folders())
        return self._choose_by_coverage({dataset: fitting[dataset] for dataset in rivals})

    def _fit(self, dataset: Dataset, result: MatchResult) -> _DatasetFit:
        other_clips = sum(
            not isinstance(match, str) and dataset.has_other_clip(mention, match)
            for mention, match in zip(self._matcher.mentions[:200], result.matches, strict=False)
        )
        matched, was_answered = result.matched_count, dataset.row in self._answered_before
        return _DatasetFit(round(matched * result.agreement), matched, -other_clips, was_answered, result.by_id)

    def _rivals_for_bare_ids(self, fits: Mapping[Dataset, _DatasetFit], evidence: JoinEvidence) -> list[Dataset]:
        """Returns the datasets that bare ids may mean. That they fit one a little better than another is no proof."""
        most_agreeing = max(fit.agreeing_rows for fit in fits.values())
        rivals = [dataset for dataset, fit in fits.items() if fit.agreeing_rows >= _RIVAL_SHARE * most_agreeing]
        best_clip_score = max(fits[dataset].clip_score for dataset in rivals)
        rivals = [dataset for dataset in rivals if fits[dataset].clip_score == best_clip_score]
        # A file stays where it was, unless it has been written over with replies that favour a rival.
        earlier = [dataset for dataset in rivals if fits[dataset].was_answered_before]
        leads = (evidence.lead(rival.with_id, dataset.with_id) for dataset in earlier for rival in rivals)
        if earlier and not (self._is_overwritten and max(leads) >= WEAK_LEAD):
            return earlier
        return rivals

    def _choose_by_coverage(self, rivals: Mapping[Dataset, MatchResult]) -> Dataset:
        """Chooses for rows whose texts are in several datasets, such as a benchmark and its mini set."""
        path = self._contents.path
        covered = [dataset for dataset, result in rivals.items() if result.matched_count >= dataset.size]
        if len(covered) == 1:
            return covered[0]
        if nearest := dataset_beside(path, list(rivals), self._datasets.folders()):
            return nearest
        choices = [dataset_choice(dataset.name, f"They join the questions of {dataset.name}.") for dataset in rivals]
        raise InDoubt(path, f"its questions are in {' and '.join(dataset.name for dataset in rivals)} alike.", choices)
