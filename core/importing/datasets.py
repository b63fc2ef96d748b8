"""The study's datasets and their questions, held in memory during an import, with the indexes that matching needs.

A question is "quoted" while it is known only from a result file's copy of it. A question file then takes it over.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from cuelens.core.formats.contents import Contents
from cuelens.core.formats.tables.ids import id_within_video
from cuelens.core.formats.tables.keys import SPLITS
from cuelens.core.records import EditTarget, Question
from cuelens.core.study import Study, datasets, edits, questions, sources
from cuelens.core.study.questions import StoredQuestion
from cuelens.core.text import fold_text

from .similarity import option_texts
from .video_identity import VideoComparer, has_other_video_field

# A question file with one of these names gives its dataset the name of its folder.
_GENERIC_NAMES = frozenset({
    "questions", "question", "data", "dataset", "annotations", "qa", "study", "table", "benchmark", "metadata", "tasks",
})  # fmt: skip

IndexName = Literal["text", "options", "text and options", "clip", "bare id"]


class ContentKey(NamedTuple):
    """What a question is recognised by when its id is no help. Case and spacing are taken out."""

    text: str
    options: frozenset[str]
    clip: str

    @classmethod
    def of(cls, question: Question, clip: str) -> "ContentKey":
        return cls(fold_text(question.text), option_texts(question), clip.casefold())


class Dataset:
    """One dataset, with its questions by id as they were imported, without reviewers' edits.

    The question loader and `Datasets` change it, and write the same change to the study.
    """

    def __init__(self, row: int, name: str, source: int | None, info: dict[str, Any], videos: VideoComparer) -> None:
        self.row, self.name, self.info = row, name, info
        self.source = source  # its question file; None while it is known only from result files
        self.questions: dict[str, StoredQuestion] = {}
        self.videos = videos
        self._index: dict[tuple[IndexName, Hashable], list[StoredQuestion]] | None = None
        self._content_keys: dict[int, ContentKey] = {}

    @property
    def is_pool(self) -> bool:
        """Whether it holds the rows of a source table that no benchmark's dataset has taken."""
        return bool(self.info.get("pool"))

    @property
    def size(self) -> int:
        """How many questions a whole run answers: not those that reviewers wrote, nor those that gave up their id."""
        return sum(stored.source is not None and "~" not in name for name, stored in self.questions.items())

    @property
    def former_ids(self) -> list[dict[str, str]]:
        """For each numbering that its file had, oldest first, the ids that have changed since and what they are now."""
        return list(self.info.get("former_ids", ()))

    def clip_name(self, stored: StoredQuestion) -> str:
        return self.videos.names.get(stored.clip or 0, "")

    def put(self, stored: StoredQuestion) -> None:
        self.questions[stored.question.id] = stored
        self._index = None

    def pop(self, question_id: str) -> StoredQuestion:
        self._index = None
        return self.questions.pop(question_id)

    def with_id(self, mention: Question) -> StoredQuestion | None:
        """Returns the question that has a row's id, with or without the row's task or its video before it."""
        by_id = self.questions.get
        stored = by_id(mention.id) or by_id(f"{mention.task}/{mention.id}")
        return stored or (by_id(id_within_video(mention.videos, mention.id)) if mention.videos else None)

    def with_ids(self, mentions: Sequence[Question]) -> list[StoredQuestion | None]:
        by_id = self.questions.get
        return [by_id(mention.id) or self.with_id(mention) for mention in mentions]

    def free_id(self, wanted: str) -> str:
        """Returns this id, with ~2, ~3 and so on after it if it is taken."""
        free, number = wanted, 1
        while free in self.questions:
            number += 1
            free = f"{wanted}~{number}"
        return free

    def look_up(self, index: IndexName, value: Hashable) -> list[StoredQuestion]:
        """Returns the questions that have this value. The indexes are built at the first call after a change."""
        if self._index is None:
            self._index, self._content_keys = defaultdict(list), {}
            for stored in self.questions.values():
                key = self._content_keys[stored.row] = ContentKey.of(stored.question, self.clip_name(stored))
                self._index["text", key.text].append(stored)
                self._index["options", key.options].append(stored)
                self._index["text and options", (key.text, key.options)].append(stored)
                self._index["clip", key.clip].append(stored)
                self._index["bare id", bare_id(stored.question)].append(stored)
        return self._index.get((index, value), []) if value else []

    def content_key(self, stored: StoredQuestion) -> ContentKey:
        """Returns a question's key, which is known once `look_up` has been called."""
        return self._content_keys[stored.row]

    def has_other_clip(self, mention: Question, stored: StoredQuestion) -> bool:
        """Returns whether a row names a video that is neither this question's clip nor one of its views."""
        return self.videos.names_another(mention.videos, stored.clip) or has_other_video_field(mention, stored.question)

    def is_only_annotated_by(self, contents: Contents) -> bool:
        """Returns whether a file has no options or references, while the dataset has.

        It is then not its question file.
        """
        if any(question.options or question.references for question in contents.questions):
            return False
        return any(stored.question.options or stored.question.references for stored in self.questions.values())


class QuestionMove(NamedTuple):
    """A question that is to get another id, or to go to another dataset."""

    origin: Dataset
    stored: StoredQuestion
    new_id: str


class Datasets:
    """All the datasets of the study, by name. Its methods change both them and the study."""

    def __init__(self, study: Study, videos: VideoComparer) -> None:
        self._study, self._db, self.videos = study, study.db, videos
        self.by_name = {stored.name: Dataset(*stored, videos) for stored in datasets.load(self._db)}
        for stored in questions.load(self._db, imported=True).values():
            self.by_name[stored.question.dataset].put(stored)

    def get_or_create(self, name: str, contents: Contents, source: int) -> Dataset:
        if name not in self.by_name:
            question_file, info = None if contents.quoted else source, _info(contents)
            row = datasets.add(self._db, name, question_file, info)
            self.by_name[name] = Dataset(row, name, question_file, info, self.videos)
        return self.by_name[name]

    def of_family(self, family: str, *, pools: bool) -> list[Dataset]:
        return [
            dataset
            for dataset in self.by_name.values()
            if family and dataset.info.get("family") == family and dataset.is_pool == pools
        ]

    def compatible_with(self, contents: Contents) -> list[Dataset]:
        """Returns the datasets that a file may belong to.

        Two benchmarks' datasets are never one, nor are two tasks of a harness. A harness's task may be a benchmark's.
        """

        def is_compatible(dataset: Dataset) -> bool:
            family = dataset.info.get("family")
            if not (family and contents.family) or family == contents.family:
                return True
            return bool(dataset.info.get("benchmark")) != bool(contents.benchmark)

        return [dataset for dataset in self.by_name.values() if not dataset.is_pool and is_compatible(dataset)]

    def answered_by(self, path: Path) -> set[int]:
        """Returns the rows of the datasets that this file's answers have joined before."""
        source = sources.with_path(self._db, self._study.stored_path(path))
        return {link.dataset for link in sources.run_links(self._db, source.row)} if source else set()

    def with_questions_from(self, source: int) -> set[int]:
        """Returns the rows of the datasets that have questions from this source."""
        return datasets.with_questions_from(self._db, source)

    def folders(self) -> dict[Dataset, Path]:
        """Returns the folder of each dataset's question file."""
        paths = {source.row: source.path for source in sources.load(self._db)}
        return {
            dataset: self._study.real_path(paths[dataset.source]).parent
            for dataset in self.by_name.values()
            if dataset.source in paths
        }

    def unused_name(self, wanted: str, path: Path) -> str:
        """Returns `wanted`, or if a dataset has that name, another that suits the file at `path`."""
        candidates = [wanted]
        if path.stem.lower() not in _GENERIC_NAMES | SPLITS:
            candidates.append(path.stem)
        candidates.append(f"{path.parent.name}-{path.stem}")
        candidates += (f"{wanted}-{number}" for number in range(2, len(self.by_name) + 3))
        return next(name for name in candidates if name not in self.by_name)

    def set_question_file(self, dataset: Dataset, name: str, contents: Contents, source: int) -> None:
        """Gives a dataset that only result files have made its question file, and that file's name if it is free."""
        if name not in self.by_name:
            old = dataset.name
            self.by_name[name] = self.by_name.pop(old)
            dataset.name = name
            edits.move(self._db, lambda target: target._replace(dataset=name) if target.dataset == old else target)
        dataset.source, dataset.info = source, _info(contents)
        self._save(dataset)

    def move_questions(self, moves: Sequence[QuestionMove], target: Dataset) -> list[StoredQuestion]:
        """Gives questions new ids in `target`, and returns them. Their answers and reviews go with them."""
        if not moves:
            return []
        for move in moves:
            move.origin.pop(move.stored.question.id)
        # A question that only a result file had may hold an id that the question file gives to another.
        taken_ids = {move.new_id for move in moves} & target.questions.keys()
        in_the_way = [QuestionMove(target, target.pop(taken), f"{taken}~2") for taken in taken_ids]
        moved, new_keys = [], {}
        for origin, stored, new_id in (*moves, *in_the_way):
            question = replace(stored.question, id=target.free_id(new_id), dataset=target.name)
            new_keys[origin.name, stored.question.id] = (target.name, question.id)
            moved.append(stored._replace(question=question))
            target.put(moved[-1])
        questions.set_ids(self._db, target.row, {stored.row: stored.question.id for stored in moved})
        edits.move(self._db, lambda old: EditTarget(*new_keys.get(old[:2], old[:2]), *old[2:]))  # type: ignore[arg-type]
        for origin in {move.origin for move in moves} - {target}:
            sources.copy_run_links(self._db, origin.row, target.row)
            if not origin.questions:
                datasets.delete(self._db, origin.row)
                del self.by_name[origin.name]
        return moved[: len(moves)]

    def remember_former_ids(self, dataset: Dataset, changed: Mapping[str, str]) -> None:
        """Records a renumbering, from old ids to new, for the result files that still count by the old ones."""
        earlier = [{old: changed.get(new, new) for old, new in ids.items()} for ids in dataset.former_ids]
        dataset.info["former_ids"] = [{**changed, **ids} for ids in (*earlier, changed)]
        self._save(dataset)

    def _save(self, dataset: Dataset) -> None:
        datasets.update(self._db, dataset.row, dataset.name, dataset.source, dataset.info)


def bare_id(question: Question) -> str:
    """Returns a question's id without the task that stands before it where tasks share ids."""
    return question.id.removeprefix(f"{question.task}/")


def default_dataset_name(path: Path, is_result_file: bool) -> str:
    """Returns the name of a dataset that this file starts: the file's name, its folder's, or for a split, both."""
    folder = path.parent.name or path.stem
    if folder.lower() in SPLITS and path.stem.lower() == "metadata":  # the hub's folders of videos
        return f"{path.parent.parent.name}-{folder}"
    if is_result_file or path.stem.lower() in _GENERIC_NAMES:
        return folder
    return f"{folder}-{path.stem}" if path.stem.lower() in SPLITS else path.stem


def _info(contents: Contents) -> dict[str, object]:
    info = {"benchmark": contents.benchmark, "family": contents.family, "pool": contents.is_source_table}
    return {name: value for name, value in info.items() if value}
