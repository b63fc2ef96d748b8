"""Which dataset a file belongs to, and how questions move once their own file arrives."""

import json
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from cuelens.core.errors import InDoubt
from cuelens.core.formats.contents import Contents, IdKind
from cuelens.core.records import EditTarget
from cuelens.core.stored_json import to_json
from cuelens.core.study import Study, edits, questions, sources
from cuelens.core.study.questions import StoredQuestion

from .datasets import Dataset
from .id_joins import HINTS, FileRows, beside, choose_dataset
from .options import dataset_choice
from .question_matching import NO_SUCH, SEVERAL, Matcher, Matches
from .similarity import are_distinctive
from .video_identity import Videos

_GENERIC = frozenset(
    {
        "questions",
        "question",
        "data",
        "dataset",
        "annotations",
        "qa",
        "study",
        "table",
        "benchmark",
        "metadata",
        "tasks",
    }
)
_SPLITS = frozenset({"train", "dev", "val", "valid", "validation", "test"})
_RIVAL = 0.8  # a dataset that fits this share of what the best one fits

Move = tuple[Dataset, StoredQuestion, str]  # a question, the dataset that it is in, and the id that it is to have


class Datasets:
    def __init__(self, study: Study, videos: Videos) -> None:
        self._study, self._db, self.videos = study, study.db, videos
        self.by_name = {
            name: Dataset(row, name, source, json.loads(info), videos)
            for row, name, source, info in self._db.execute("SELECT id, name, source, info FROM datasets")
        }
        for stored in questions.load(self._db, imported=True).values():
            self.by_name[stored.question.dataset].put(stored)

    def named(self, name: str, contents: Contents, source: int) -> Dataset:
        if name not in self.by_name:
            info, own = _info(contents), None if contents.quoted else source
            values = (name, own, to_json(info))
            row = self._db.execute("INSERT INTO datasets (name, source, info) VALUES (?, ?, ?)", values).lastrowid
            assert row is not None
            self.by_name[name] = Dataset(row, name, own, info, self.videos)
        return self.by_name[name]

    def of_family(self, family: str, *, pools: bool) -> list[Dataset]:
        return [
            d for d in self.by_name.values() if family and d.info.get("family") == family and d.is_source_table == pools
        ]

    def without_file(self, contents: Contents) -> list[Dataset]:
        """The datasets that are known only from result files, and that these questions could be the originals of."""
        return [dataset for dataset in self._open_to(contents) if dataset.source is None]

    def for_questions(
        self, contents: Contents, matcher: Matcher, source: int, warnings: list[str]
    ) -> tuple[Dataset, Matches]:
        """A file that was imported before keeps its dataset, and one that repeats a dataset's questions joins it."""
        name = contents.dataset or _dataset_name(contents.path, contents.quoted)
        open_to_it = self._open_to(contents)
        own = {row for (row,) in self._db.execute("SELECT DISTINCT dataset FROM questions WHERE source = ?", (source,))}
        answered = self.answered_by(contents)
        for dataset in sorted(open_to_it, key=lambda dataset: dataset.row not in answered):
            if dataset.source == source or dataset.row in own:
                return dataset, matcher.match(dataset, known_to_belong=True)
        sibling = next((d for d in open_to_it if d.name == name), None)
        unsure: list[Dataset] = []
        if contents.ids is not IdKind.PER_TASK and (best := self._best(contents, matcher, open_to_it, unsure)):
            if best[0].source is None and not (contents.quoted or only_annotates(contents, best[0])):
                self._adopt(best[0], name, contents, source)
            return best
        nothing = Matches([NO_SUCH] * len(matcher.mentions), False)
        if sibling and contents.is_part and sibling.info.get("family") == contents.family:
            return sibling, matcher.match(sibling, known_to_belong=True) if contents.ids is IdKind.PER_TASK else nothing
        if sibling and contents.quoted and sibling.source is None and not any(map(sibling.with_id, matcher.mentions)):
            return sibling, nothing  # result files side by side that cover different questions
        own_dataset = self.named(self._free(name, contents.path), contents, source)
        warnings += [
            f"its questions look like those of {other.name}, but neither ids nor order say which is which, so they "
            f"were kept apart as {own_dataset.name}."
            for other in unsure[:1]
        ]
        return own_dataset, nothing

    def for_answers(
        self, contents: Contents, matcher: Matcher, but: Container[Dataset] = ()
    ) -> tuple[Dataset, Matches] | None:
        open_to_it = [dataset for dataset in self._open_to(contents) if dataset not in but]
        if contents.ids is IdKind.PER_TASK and (own := self.of_family(contents.family, pools=False)):
            return self._best(contents, matcher, own) or (own[0], matcher.match(own[0]))
        pools = [] if contents.family else [dataset for dataset in self.by_name.values() if dataset.is_source_table]
        return self._best(contents, matcher, open_to_it) or self._best(contents, matcher, pools)

    def move(self, moves: Sequence[Move], target: Dataset) -> list[StoredQuestion]:
        """Gives questions new ids in `target`. Their answers and reviews go with them."""
        if not moves:
            return []
        new_keys = {}
        for dataset, stored, _ in moves:
            dataset.pop(stored.question.id)
        wanted = {name for _, _, name in moves}
        # A question that only a result file had, under an id that the question file gives to another.
        in_the_way = [(target, target.pop(name), f"{name}~2") for name in wanted & target.questions.keys()]
        moved = []
        for dataset, stored, name in (*moves, *in_the_way):
            question = replace(stored.question, id=target.free_id(name), dataset=target.name)
            new_keys[dataset.name, stored.question.id] = (target.name, question.id)
            moved.append(stored._replace(question=question))
            target.put(moved[-1])
        # In two passes, because a new id may be another question's old one.
        for ids in ([f"\0{stored.row}" for stored in moved], [stored.question.id for stored in moved]):
            values = [(target.row, name, stored.row) for name, stored in zip(ids, moved, strict=True)]
            self._db.executemany("UPDATE questions SET dataset = ?, key = ? WHERE id = ?", values)
        edits.move(self._db, lambda old: EditTarget(*new_keys.get(old[:2], old[:2]), *old[2:]))  # type: ignore[arg-type]
        for dataset in {dataset for dataset, _, _ in moves} - {target}:
            self._leave(dataset, target)
        return moved[: len(moves)]

    def remember_ids(self, dataset: Dataset, changed: Mapping[str, str]) -> None:
        """Keeps a numbering that the dataset's file had, for the answers that count by it."""
        earlier = [{old: changed.get(new, new) for old, new in ids.items()} for ids in dataset.former_ids]
        dataset.info["former_ids"] = [{**changed, **ids} for ids in (*earlier, changed)]
        sources.describe_dataset(self._db, dataset.row, dataset.info)

    def folders(self) -> dict[Dataset, Path]:
        """Returns the folder of each dataset's question file."""
        paths = sources.source_paths(self._db)
        return {d: self._study.real_path(paths[d.source]).parent for d in self.by_name.values() if d.source in paths}

    def free_name(self, path: Path) -> str:
        return self._free(_dataset_name(path, False), path)

    def _leave(self, dataset: Dataset, target: Dataset) -> None:
        self._db.execute(
            "INSERT OR IGNORE INTO run_sources SELECT run, source, ?, named FROM run_sources WHERE dataset = ?",
            (target.row, dataset.row),
        )
        if not dataset.questions:
            self._db.execute("DELETE FROM run_sources WHERE dataset = ?", (dataset.row,))
            self._db.execute("DELETE FROM datasets WHERE id = ?", (dataset.row,))
            del self.by_name[dataset.name]

    def _open_to(self, contents: Contents) -> list[Dataset]:
        """Two benchmarks' datasets are never one, nor are two tasks of a harness. A task may be a benchmark's."""

        def is_open(dataset: Dataset) -> bool:
            family = dataset.info.get("family")
            if not (family and contents.family) or family == contents.family:
                return True
            return bool(dataset.info.get("benchmark")) != bool(contents.benchmark)

        return [dataset for dataset in self.by_name.values() if not dataset.is_source_table and is_open(dataset)]

    def _best(
        self, contents: Contents, matcher: Matcher, among: list[Dataset], unsure: list[Dataset] | None = None
    ) -> tuple[Dataset, Matches] | None:
        """Returns the dataset that the rows fit. Where several do, and nothing tells them apart, the import stops.

        `unsure` gains the datasets in which most rows fit several questions.
        """
        is_question_file = bool(contents.questions) and not contents.quoted
        fits: dict[Dataset, Matches] = {}
        ranks, answered = {}, self.answered_by(contents)
        for dataset in sorted(among, key=lambda d: not any(map(d.with_id, matcher.mentions[:20]))):
            is_rival = any(map(dataset.with_id, matcher.mentions))
            if not is_rival and any(found.by_id and found.size == len(found.found) for found in fits.values()):
                break
            found = matcher.match(dataset)
            if unsure is not None and 2 * found.found.count(SEVERAL) >= len(found.found):
                unsure.append(dataset)
            if is_question_file and dataset.source is not None and not matcher.repeats(dataset, found):
                if _completes(contents, dataset, found):
                    contents.key = "question"  # it is a supplement, whose ids say nothing
                    return dataset, found
                continue
            if contents.questions and matcher.only_looks_alike(dataset, found):
                continue
            # A few like texts do not make two sets of questions one.
            size = found.size
            enough = found.by_id or not contents.questions or 2 * size >= min(len(found.found), len(dataset.questions))
            if size and enough:
                fits[dataset] = found
                ranks[dataset] = (
                    round(size * found.soundness),
                    size,
                    -sum(
                        not isinstance(stored, str) and dataset.has_other_clip(about, stored)
                        for about, stored in zip(matcher.mentions[:200], found.found, strict=False)
                    ),
                    dataset.row in answered,
                    found.by_id,
                )
        if not ranks:
            return None
        top, rows = max(ranks.values()), FileRows(contents, matcher.mentions)
        rivals = [dataset for dataset, rank in ranks.items() if rank == top]
        if not (contents.questions and not contents.has_only_ids) and not (contents.family or rows.say_which_question):
            # Bare ids that fit one dataset a little better than another are no proof.
            rivals = [dataset for dataset, rank in ranks.items() if rank[0] >= _RIVAL * top[0]]
            fewest_other_clips = max(ranks[dataset][2] for dataset in rivals)
            rivals = [dataset for dataset in rivals if ranks[dataset][2] == fewest_other_clips]
            homes = [dataset for dataset in rivals if dataset.row in answered]
            leads = (rows.lead(rival.with_id, home.with_id) for home in homes for rival in rivals)
            if homes and not (contents.is_replaced and max(leads) >= HINTS):
                rivals = homes
        if len(rivals) == 1 or (is_question_file and all(dataset.source is None for dataset in rivals)):
            best = rivals[0]
        elif all(fits[dataset].by_id for dataset in rivals):
            best = choose_dataset(rows, rivals, self.folders())
        else:
            best = self._of_like_questions(rows, {dataset: fits[dataset] for dataset in rivals})
        return best, fits[best]

    def _of_like_questions(self, rows: FileRows, fits: Mapping[Dataset, Matches]) -> Dataset:
        """For rows whose texts are in several datasets, such as a benchmark and its mini set."""
        covered = [dataset for dataset, matches in fits.items() if matches.size >= dataset.size]
        if home := covered[0] if len(covered) == 1 else beside(rows.path, list(fits), self.folders()):
            return home
        choices = [dataset_choice(dataset.name, f"They join the questions of {dataset.name}.") for dataset in fits]
        raise InDoubt(rows.path, f"its questions are in {' and '.join(d.name for d in fits)} alike.", choices)

    def answered_by(self, contents: Contents) -> set[int]:
        """Returns the datasets that this file's answers have joined before."""
        found = self._db.execute(
            "SELECT dataset FROM run_sources JOIN sources ON id = source WHERE path = ?",
            (self._study.stored_path(contents.path),),
        )
        return {row for (row,) in found}

    def _adopt(self, dataset: Dataset, name: str, contents: Contents, source: int) -> None:
        """Gives a dataset that was known only from result files to its question file, and that file's name."""
        if name not in self.by_name:
            old = dataset.name
            self.by_name[name] = self.by_name.pop(old)
            dataset.name = name
            edits.move(self._db, lambda target: target._replace(dataset=name) if target.dataset == old else target)
        dataset.source, dataset.info = source, _info(contents)
        values = (dataset.name, source, to_json(dataset.info), dataset.row)
        self._db.execute("UPDATE datasets SET name = ?, source = ?, info = ? WHERE id = ?", values)

    def _free(self, name: str, path: Path) -> str:
        tries = [
            name,
            *([] if path.stem.lower() in _GENERIC | _SPLITS else [path.stem]),
            f"{path.parent.name}-{path.stem}",
            *(f"{name}-{n}" for n in range(2, len(self.by_name) + 3)),
        ]
        return next(name for name in tries if name not in self.by_name)


def only_annotates(contents: Contents, dataset: Dataset) -> bool:
    """Whether a file has no options or references, for questions that have them. It is then not their own file."""
    if any(question.options or question.references for question in contents.questions):
        return False
    return any(stored.question.options or stored.question.references for stored in dataset.questions.values())


def _completes(contents: Contents, dataset: Dataset, matches: Matches) -> bool:
    """Whether a file has all of a dataset's questions under other ids, and has options or references only in part."""
    if matches.by_id or not matches.size == len(contents.questions) >= dataset.size:
        return False
    theirs = [stored.question for stored in dataset.questions.values()]
    shapes = [(any(q.options for q in some), any(q.references for q in some)) for some in (contents.questions, theirs)]
    return shapes[0] != shapes[1] and are_distinctive(contents.questions)


def _info(contents: Contents) -> dict[str, object]:
    info = {"benchmark": contents.benchmark, "family": contents.family, "pool": contents.is_source_table}
    return {name: value for name, value in info.items() if value}


def _dataset_name(path: Path, is_result_file: bool) -> str:
    folder = path.parent.name or path.stem
    if is_result_file or path.stem.lower() in _GENERIC:
        return folder
    return f"{folder}-{path.stem}" if path.stem.lower() in _SPLITS else path.stem
