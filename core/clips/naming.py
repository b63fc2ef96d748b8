"""Finds the clips that a script means by a name, a video's path or a question."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from cuelens.core.errors import CueLensError
from cuelens.core.folders import absolute
from cuelens.core.study import Study, clips, links, measurements
from cuelens.core.text import parse_path

ClipName = str | int | PathLike[str] | Mapping[str, Any]


class ClipFinder:
    """Looks up a study's clips. Use it inside `study.reading()`."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._names = clips.names(study)

    def rows(self, wanted: ClipName) -> list[int]:
        """Returns the clips of a name, of a video, or of a question's id or dict. Several are all the same footage.

        Raises CueLensError if there is none, or if they show different things.
        """
        if isinstance(wanted, Mapping):
            name, rows = str(wanted.get("id")), self._by_question.get(f"{wanted.get('dataset')}/{wanted.get('id')}")
        else:
            name = str(wanted) if isinstance(wanted, int) else fspath(wanted)
            rows = self._of_clip_or_video(name) or self._by_question.get(name)
        if not rows:
            known = f' Its clips have names such as "{next(iter(self._names.values()))}".' if self._names else ""
            raise CueLensError(f'The study has no clip, video or question with a clip that is called "{name}".{known}')
        if len({self._footage(row) for row in rows}) > 1:
            advice = "Give one clip's name, its video's whole path, or one of its questions."
            raise CueLensError(f'"{name}" fits {len(rows)} different clips. {advice}')
        return sorted(rows)

    def question(self, wanted: ClipName) -> str | None:
        """Returns the id of the question by which a clip is named, or None if it is named in another way."""
        if isinstance(wanted, Mapping):
            return str(wanted.get("id"))
        name = str(wanted) if isinstance(wanted, int) else fspath(wanted)
        if self._of_clip_or_video(name) or name not in self._by_question:
            return None
        return next(key[1] for key in self._study.catalog.rows_by_key if name in (key[1], "/".join(key)))

    def _of_clip_or_video(self, name: str) -> set[int] | None:
        return self._by_name.get(name) or self._by_video.get(name) or self._by_video.get(str(absolute(name)))

    def _footage(self, row: int) -> object:
        clip = clips.load(self._study, row)
        return clip.duration, tuple((view.path or view.named, view.offset) for view in clip.views)

    @cached_property
    def _by_name(self) -> dict[str, set[int]]:
        by_name = defaultdict(set)
        for row, name in self._names.items():
            by_name[name].add(row)
        return by_name

    @cached_property
    def _by_video(self) -> dict[str, set[int]]:
        by_video = defaultdict(set)
        for link in links.videos(self._study):
            found = [str(self._study.real_path(link.stored)), Path(link.stored).name] if link.stored else []
            for name in (link.named, parse_path(link.named).name, *found):
                by_video[name].add(link.clip)
        return by_video

    @cached_property
    def _by_question(self) -> dict[str, set[int]]:
        by_question, keys = defaultdict(set), self._study.catalog.keys_by_row
        for row, (clip, *_) in enumerate(measurements.subjects_of_questions(self._study.db), 1):
            for name in (keys[row][1], "/".join(keys[row])) if clip is not None else ():
                by_question[name].add(clip)
        return by_question
