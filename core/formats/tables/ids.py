"""Gives ids to the questions of files that have none, or that use one id for several questions."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from cuelens.core.records import Question
from cuelens.core.text import count_of, parse_path


def derived_id(videos: tuple[str, ...], text: str, *rest: object) -> str:
    """Returns an id that follows from a question's content. The videos' folders and endings do not count."""
    stems = [parse_path(video).stem for video in videos]
    return hashlib.sha256(json.dumps([stems, text, rest]).encode()).hexdigest()[:12]


def number_repeated_ids(questions: Iterable[Question], notes: list[str] | None = None) -> list[Question]:
    """Returns the questions with unique ids: the second with the id q7 becomes q7~2. A note in `notes` says so."""
    uses: Counter[str] = Counter()
    unique = []
    for question in questions:
        uses[question.id] += 1
        use = uses[question.id]
        unique.append(question if use == 1 else replace(question, id=f"{question.id}~{use}"))
    if notes is not None and (repeated := [name for name, count in uses.items() if count > 1]):
        ids = count_of(len(repeated), "id")
        notes.append(f"{ids} used for several rows, which were numbered, as in {repeated[0]}~2.")
    return unique
