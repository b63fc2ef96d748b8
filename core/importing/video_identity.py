"""Whether two files name the same video for a question."""

import filecmp
import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

from cuelens.core.records import Question
from cuelens.core.study import Study, clips, sources
from cuelens.core.text import normalise_name, parse_path

from .clip_linker import clip_name

_VIDEO_COLUMN = re.compile(
    r"(video|vid|clip|youtube|yt|recording|take|media)_?(id|uid|name|file|file_?name|path|url|link|key)?"
    r"|file_?(name|path)?|url"
)


@lru_cache(maxsize=4096)
def is_video_column(name: str) -> bool:
    """Whether a column that is only kept as a field says which video a question is about, as `video_id` does."""
    return _VIDEO_COLUMN.fullmatch(normalise_name(name)) is not None


def video_fields(fields: Mapping[str, str]) -> dict[str, str]:
    return {name: _name_of(str(value)) for name, value in fields.items() if is_video_column(name)}


def _name_of(written: str) -> str:
    return written if _is_page(written) else clip_name((written,))


def _is_page(written: str) -> bool:
    """Whether it is an address that does not end in a file's name, as those of video sites do not."""
    return "://" in written and not parse_path(written).suffix


def has_other_video_field(one: Question, other: Question) -> bool:
    if not (one.fields and other.fields) or one.fields is other.fields:
        return False
    theirs = video_fields(other.fields)
    return any(theirs.get(name, value) != value for name, value in video_fields(one.fields).items())


class Videos:
    """The study's clips by how their files are named."""

    def __init__(self, study: Study, names: Mapping[int, str]) -> None:
        self._study, self.names = study, names
        self._written: dict[int, str] = {}
        self._namesakes: Counter[str] = Counter()
        self.refresh()

    def refresh(self) -> None:
        """Takes in the clips that have been added since the last call."""
        if self._namesakes.total() != len(self.names):
            self._written = sources.written_paths(self._study.db)
            self._namesakes = Counter(self.names.values())

    def written(self, clip: int | None) -> str:
        """Returns the path of its first view, as its table wrote it."""
        return self._written.get(clip or 0, "")

    def identity(self, name: str, written: str) -> tuple[str, str]:
        """Returns a clip's name, with its folder where several clips have that name."""
        if _is_page(written):
            return written, ""
        return name, parse_path(written).parent.name if self._namesakes[name] > 1 else ""

    def label(self, clip: int | None, question: Question) -> str:
        """Returns what tells a video from the others: its views' folders and names, and any column such as `video_id`.

        The views are those that the question names, or else the clip's.
        """
        views = question.videos or ([view.named for view in clips.as_imported(self._study, clip).views] if clip else ())
        paths = [f"{parse_path(written).parent.name}/{_name_of(written)}" for written in views]
        return " ".join([*paths, *video_fields(question.fields).values()])

    def names_another(self, videos: tuple[str, ...], clip: int | None) -> bool:
        """Whether these are neither this clip nor one of its views."""
        if not (videos and (known := self.names.get(clip or 0, "").casefold())):
            return False
        named = clip_name(videos).casefold()
        if named != known:
            return not (named.startswith(known) and named[len(known)] in "-_. ")
        written = self.written(clip)
        return videos[0] != written and self._in_other_folder(videos[0], written, self.names[clip or 0])

    def differ(self, old: int, new: int) -> bool:
        """Whether two clips show different videos, and not one that has moved or gained a view."""
        before, after = (clips.as_imported(self._study, row) for row in (old, new))
        if not (before.views and after.views):
            return False
        named = [{view.named for view in clip.views} for clip in (before, after)]
        if not named[0].isdisjoint(named[1]):
            return not (named[0] <= named[1] or named[1] <= named[0])
        files = [[view.path for view in clip.views if view.path and view.path.is_file()] for clip in (before, after)]
        if all(files) and before.duration is None and after.duration is None:
            return not any(one == other or filecmp.cmp(one, other, False) for one in files[0] for other in files[1])
        if before.name != after.name:
            return True
        return self._in_other_folder(before.views[0].named, after.views[0].named, before.name)

    def _in_other_folder(self, one: str, other: str, name: str) -> bool:
        """A folder says which video is meant if it is numbered, as day1 is, or if several clips have that name."""
        if _is_page(one) and _is_page(other):
            return one != other
        first, second = (parse_path(path).parent.name.casefold() for path in (one, other))
        if first == second or not (first and second):
            return False
        return self._namesakes[name] > 1 or re.sub(r"\d+", "", first) == re.sub(r"\d+", "", second)
