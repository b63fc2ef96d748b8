"""Which question each row of a question file is, when the file has been renumbered or has no ids."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from cuelens.core.records import Question
from cuelens.core.study.questions import StoredQuestion
from cuelens.core.text import fold_text

from .clip_linker import clip_name
from .datasets import Dataset
from .question_changes import content
from .question_matching import NO_SUCH, Found
from .similarity import option_texts
from .video_identity import video_fields


def follow_renumbering(rows: Sequence[Question], found: Sequence[Found], dataset: Dataset) -> list[Found]:
    """Returns `found`, but a row that is exactly some other question of the dataset is that question.

    References play no part, because correcting one leaves a question what it was.
    """
    has_options, has_videos = any(row.options for row in rows), any(row.videos for row in rows)
    has_times = any(row.start is not None for row in rows)
    columns = sorted(video_fields({name: "" for row in rows for name in row.fields}))

    def identity(question: Question, videos: tuple[str, ...], name: str) -> Hashable:
        fields = video_fields(question.fields) if columns else {}
        return (
            fold_text(question.text),
            has_options and option_texts(question),
            has_videos and dataset.videos.identity(name, videos[0] if videos else ""),
            has_times and (question.start, question.end),
            *map(fields.get, columns),
        )

    def of_stored(stored: StoredQuestion) -> Hashable:
        written = dataset.videos.written(stored.clip)
        return identity(stored.question, (written,), dataset.videos.names.get(stored.clip or 0, ""))

    wanted: dict[Hashable, list[int]] = defaultdict(list)
    settled = set()
    for at, (row, old) in enumerate(zip(rows, found, strict=True)):
        if not isinstance(old, str) and _is_unchanged(row, old, dataset):
            settled.add(old.row)
            continue
        key = identity(row, row.videos, clip_name(row.videos) if row.videos else "")
        if not isinstance(old, str) and (old.quoted or key == of_stored(old)):
            settled.add(old.row)
        else:
            wanted[key].append(at)
    free: dict[Hashable, list[StoredQuestion]] = defaultdict(list)
    for stored in dataset.questions.values() if wanted else ():
        if not (stored.quoted or stored.row in settled):
            free[of_stored(stored)].append(stored)
    pairs = {
        at: stored
        for key, places in wanted.items()
        if len(places) == len(free[key])
        for at, stored in zip(places, sorted(free[key], key=lambda stored: stored.question.position or 0), strict=True)
    }
    taken = {stored.row for stored in pairs.values()}
    results = [
        pairs.get(at) or (NO_SUCH if isinstance(old, StoredQuestion) and old.row in taken else old)
        for at, old in enumerate(found)
    ]
    taken = {stored.row for stored in results if isinstance(stored, StoredQuestion)}
    for at, row in enumerate(rows):  # any other row is a new version of the question that has its id
        holder = dataset.with_id(row) if isinstance(results[at], str) else None
        if holder and not (holder.quoted or holder.row in taken):
            results[at] = holder
    return results


def follow_corrected_videos(
    rows: Sequence[Question], found: Sequence[Found], had: Sequence[StoredQuestion]
) -> list[Found]:
    """For a file without ids: a row that fits nothing is the question that the file `had` in that place and words."""
    taken = {stored.row for stored in found if isinstance(stored, StoredQuestion)}
    lost = {(s.question.position, fold_text(s.question.text)): s for s in had if s.row not in taken}
    return [
        lost.get((row.position, fold_text(row.text)), old) if old == NO_SUCH else old
        for row, old in zip(rows, found, strict=True)
    ]


def _is_unchanged(row: Question, old: StoredQuestion, dataset: Dataset) -> bool:
    """A quick test that most rows of a corrected file pass."""
    return content(row) == content(old.question) and next(iter(row.videos), "") == dataset.videos.written(old.clip)
