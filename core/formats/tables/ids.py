"""Gives ids to the questions of files that have none, or that use one id for several questions."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from cuelens.core.records import Question
from cuelens.core.text import count_of, parse_path

_ENDING = re.compile(r"\.[A-Za-z][A-Za-z0-9]{1,3}\Z")


def derived_id(videos: tuple[str, ...], text: str, *rest: object) -> str:
    """Returns an id that follows from a question's content. The videos' folders and endings do not count."""
    stems = [parse_path(video).stem for video in videos]
    return hashlib.sha256(json.dumps([stems, text, rest]).encode()).hexdigest()[:12]


def video_stem(named: str) -> str:
    """Returns a video's name without its folders and its ending. A name such as clip_0.0_2.5 has no ending."""
    return _ENDING.sub("", parse_path(named).name)


def id_within_video(videos: tuple[str, ...], name: str) -> str:
    """Returns the id of a question whose file counts anew for each video, as such benchmarks' results write it."""
    return f"{video_stem(videos[0])}_{name}" if videos else name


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
