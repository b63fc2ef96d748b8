"""Names a clip after its videos, and decides whether two files mean the same video for a question."""

import filecmp
import os
import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

from cuelens.core.records import Question
from cuelens.core.study import Study, clips, links
from cuelens.core.text import normalise_name, parse_path

from .file_search import media_stem

_VIDEO_COLUMN = re.compile(
    r"(video|vid|clip|youtube|yt|recording|take|media)_?(id|uid|name|file|file_?name|path|url|link|key)?"
    r"|file_?(name|path)?|url"
)
_WORD_SEPARATORS = "-_. "


@lru_cache(maxsize=2**17)  # each run's file may name every clip again
def clip_name(videos: tuple[str, ...]) -> str:
    """Returns the name of the clip that has these views: lift-front.mp4 and lift-side.mp4 are views of "lift"."""
    stems = [media_stem(parse_path(named)) for named in videos]
    return stems[0][: max(_common_prefix_length(stems) - 1, 0)] or stems[0]


def view_names(videos: tuple[str, ...]) -> list[str]:
    """Returns a name for each view of a clip, from what differs between their files' names, or else their folders."""
    if len(videos) == 1:
        return [""]
    stems = [media_stem(parse_path(named)) for named in videos]
    if len(set(stems)) < len(stems):
        return [parse_path(named).parent.name or f"view {number}" for number, named in enumerate(videos, 1)]
    return [stem[_common_prefix_length(stems) :].replace("_", " ") or stem for stem in stems]


def _common_prefix_length(stems: list[str]) -> int:
    """Returns the length of the whole words that several different names begin with."""
    if len(stems) == 1 or len(set(stems)) < len(stems):
        return 0
    prefix = os.path.commonprefix(stems)  # noqa: RUF071 - of names, so by character
    return max(prefix.rfind(separator) for separator in _WORD_SEPARATORS) + 1


@lru_cache(maxsize=4096)
def is_video_column(name: str) -> bool:
    """Returns whether a column that is only kept as a field says which video is meant, as `video_id` does."""
    return _VIDEO_COLUMN.fullmatch(normalise_name(name)) is not None


def video_fields(fields: Mapping[str, str]) -> dict[str, str]:
    """Returns the fields that say which video is meant, each with that video's name."""
    return {name: _video_name(str(value)) for name, value in fields.items() if is_video_column(name)}


def has_other_video_field(first: Question, second: Question) -> bool:
    """Returns whether two questions name different videos in a field that both have."""
    if not (first.fields and second.fields) or first.fields is second.fields:
        return False
    second_videos = video_fields(second.fields)
    return any(second_videos.get(name, video) != video for name, video in video_fields(first.fields).items())


def _video_name(named: str) -> str:
    return named if _is_web_page(named) else clip_name((named,))


def _is_web_page(named: str) -> bool:
    """Returns whether this is an address that does not end in a file's name, as those of video sites do not."""
    return "://" in named and not parse_path(named).suffix


class VideoComparer:
    """Compares the videos that rows name with the study's clips.

    `names` has each clip's name by its row. The clip linker adds to it, and `refresh` takes in what it has added.
    """

    def __init__(self, study: Study, names: Mapping[int, str]) -> None:
        self._study, self.names = study, names
        self._written_paths: dict[int, str] = {}
        self._name_counts: Counter[str] = Counter()
        self.refresh()

    def refresh(self) -> None:
        if self._name_counts.total() != len(self.names):
            self._written_paths = links.written_paths(self._study)
            self._name_counts = Counter(self.names.values())

    def named_video(self, clip: int | None) -> str:
        """Returns the path of a clip's first view, as its table wrote it."""
        return self._written_paths.get(clip or 0, "")

    def identity(self, name: str, named: str) -> tuple[str, str]:
        """Returns a clip's name, with the folder of its written path where several clips have that name."""
        if _is_web_page(named):
            return named, ""
        return name, parse_path(named).parent.name if self._name_counts[name] > 1 else ""

    def label(self, clip: int | None, question: Question) -> str:
        """Returns what tells a video from the others: its views' folders and names, and any column such as `video_id`.

        The views are those that the question names, or else the clip's.
        """
        views = question.videos or ([view.named for view in clips.as_imported(self._study, clip).views] if clip else ())
        paths = [f"{parse_path(named).parent.name}/{_video_name(named)}" for named in views]
        return " ".join([*paths, *video_fields(question.fields).values()])

    def names_another(self, videos: tuple[str, ...], clip: int | None) -> bool:
        """Returns whether these videos are neither this clip nor one of its views."""
        if not (videos and (known := self.names.get(clip or 0, "").casefold())):
            return False
        name = clip_name(videos).casefold()
        if name != known:
            return not (name.startswith(known) and name[len(known)] in _WORD_SEPARATORS)
        known_path = self.named_video(clip)
        return videos[0] != known_path and self._folders_differ(videos[0], known_path, self.names[clip or 0])

    def differ(self, old: int, new: int) -> bool:
        """Returns whether two clips show different videos, and not one that has moved or gained a view."""
        before, after = (clips.as_imported(self._study, row) for row in (old, new))
        if not (before.views and after.views):
            return False
        old_names, new_names = ({view.named for view in clip.views} for clip in (before, after))
        if not old_names.isdisjoint(new_names):
            return not (old_names <= new_names or new_names <= old_names)
        old_files, new_files = (
            [view.path for view in clip.views if view.path and view.path.is_file()] for clip in (before, after)
        )
        if old_files and new_files and before.duration is None and after.duration is None:
            return not any(
                file == other or filecmp.cmp(file, other, False) for file in old_files for other in new_files
            )
        if before.name != after.name:
            return True
        return self._folders_differ(before.views[0].named, after.views[0].named, before.name)

    def _folders_differ(self, first: str, second: str, name: str) -> bool:
        """Returns whether the folders of two paths show that they mean different videos of this name.

        A folder says which video is meant if it is numbered, as day1 is, or if several clips have that name.
        """
        if _is_web_page(first) and _is_web_page(second):
            return first != second
        folder, other = (parse_path(named).parent.name.casefold() for named in (first, second))
        if folder == other or not (folder and other):
            return False
        return self._name_counts[name] > 1 or re.sub(r"\d+", "", folder) == re.sub(r"\d+", "", other)
