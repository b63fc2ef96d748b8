"""The Track protocol, and the registry of the kinds of track.

To add a kind, write a frozen dataclass that subclasses `Track`, and register it:

    TRACK_KINDS.register(Gaze.kind, Gaze)

Its files are then found beside videos, imported, attached, listed in the tracks dialog, slid against the clip, cut for
an exported part and drawn on the timeline.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cuelens.core.records import Clip, TrackFile, Turn
from cuelens.core.registry import Registry

from .estimates import EstimateLabel
from .pose import Series, TimeWindow

if TYPE_CHECKING:
    from cuelens.core.media.orientation import Orientation

TrackKey = tuple[str, Path]


def track_key(file: TrackFile) -> TrackKey:
    """Returns what identifies a track among a clip's others, whatever its offset and settings."""
    return file.kind, file.path


class Spans(NamedTuple):
    """Describes a lane of labelled blocks."""

    title: str
    spans: Sequence[tuple[float, float, str]]  # start, end and label, in clip time


class Curve(NamedTuple):
    """Describes a lane that plots a number over time."""

    title: str
    times: Series  # clip time, rising
    values: Series  # NaN where missing
    unit: str = ""


class ChoiceSetting(NamedTuple):
    """A setting that the tracks dialog offers as a list. Its first entry, "Automatic", stores no value."""

    name: str  # its key in `TrackFile.settings`
    title: str
    help: str
    choices: Sequence[str]


class NumberSetting(NamedTuple):
    """A setting that the tracks dialog offers as a positive number. Zero means "Automatic", and stores no value."""

    name: str
    title: str
    help: str
    unit: str
    most: float


class SwitchSetting(NamedTuple):
    """A setting that the tracks dialog offers as a check box."""

    name: str
    title: str
    help: str
    is_on: Callable[[Clip, TrackFile], bool]  # its state, whether that is stored or worked out


TrackSetting = ChoiceSetting | NumberSetting | SwitchSetting


class ReencodedVideo(NamedTuple):
    """A video that was encoded anew for an exported part, so that its frames have other numbers."""

    frame_count: int
    frame_in_cut: Callable[[int], int]  # the new number of one of the original's frames; negative if it was left out
    orientation: "Orientation"  # the original's
    start: float  # the recording's own time at the first picture


@dataclass(frozen=True)
class CutRequest:
    """Tells a track which stretches of it go into an exported part, and where to write them."""

    out: Path
    spans: Sequence[TimeWindow]  # in clip time
    clip: Clip
    frame_times: Series | None  # as they were given to `Track.load`
    estimate: EstimateLabel | None  # the label to write, if the track is an estimate. It names no folder
    clip_tracks: Sequence["Track"]  # all the tracks of the clip
    encoded_videos: Sequence[ReencodedVideo]
    first_video: ReencodedVideo | None  # the view whose frames tracks count, if it is among those


@dataclass(frozen=True)
class CutFile:
    """The file that a track wrote for an exported part."""

    path: Path
    start: float = 0.0  # the original's own time at the new file's time 0
    implied: Mapping[str, Any] = field(default_factory=dict)  # settings that followed from where the original lay
    turns: list[Turn] | None = None  # for speech, the turns that were written


@dataclass(frozen=True, eq=False)
class Track(ABC):
    """The contents of one track file, on its clip's clock. A subclass is a kind of track.

    A track never changes. Sliding it makes a copy, and a reviewer's changes are settings of its `file`.

    A kind offers its lanes in one of two ways, since core has no Qt. `lanes` describes them as plain spans and curves,
    which the timeline draws and lets the user slide. For lanes with their own drawing, menus and drags, `lane_builder`
    names a function that takes a `LaneContext` and returns `Lane`s (see `viewers/timeline/lane.py`). It is imported
    only when a window shows a track of the kind.
    """

    kind: ClassVar[str]  # its name in the registry and in studies
    title: ClassVar[str]  # its heading in dialogs, such as "3D pose"
    noun: ClassVar[str]  # completes the menu entry "Attach ...", such as "a 3D pose"
    endings: ClassVar[tuple[str, ...]]  # of its files, in lower case
    cut_ending: ClassVar[str] = ""  # of the files that `write_cut` writes. The default is the first of `endings`
    icon: ClassVar[str] = ""  # the name of a Material Design icon, for menus
    estimate_title: ClassVar[str] = ""  # the title of an estimate's label. The default is `title`
    lane_builder: ClassVar[str] = ""  # "package.module:function"
    is_numbered: ClassVar[bool] = False  # whether a video has several such files, named door_0, door_1 and so on
    is_general: ClassVar[bool] = False  # whether it takes a file only if no other kind recognises that
    is_collected: ClassVar[bool] = False  # whether a clip's files of this kind are about different things, and add up
    shares_files: ClassVar[bool] = False  # whether it also takes another kind's files. They get the setting "shared"

    file: TrackFile

    # Every kind implements these four.

    @classmethod
    @abstractmethod
    def load(cls, file: TrackFile, clip: Clip, frame_times: Series | None) -> Self:
        """Reads a file with its settings, and adds its offset to its times. Raises FileError if it cannot be read.

        `frame_times` are those of the clip's first video, on that video's own clock, if it has been opened. If the clip
        has a `duration`, what lies outside it need not be read.
        """

    @property
    @abstractmethod
    def end(self) -> float:
        """The clip time at which the track ends, or 0 if it is empty."""

    @abstractmethod
    def shifted(self, seconds: float) -> Self:
        """Returns a copy whose times are later by this much. The caller gives it a `file` with the new offset."""

    @abstractmethod
    def write_cut(self, request: CutRequest) -> CutFile | None:
        """Writes what lies in the requested spans, on the file's own clock, and nothing else that the file holds.

        Returns None, and writes nothing, if the track has nothing there.
        """

    # The rest have defaults.

    def lanes(self) -> Sequence[Spans | Curve]:
        """Describes the track's lanes on the timeline."""
        return ()

    @property
    def is_aligned(self) -> bool:
        """Whether its place on the clip's clock rests on no guess."""
        return self.file.verified

    def summaries(self, start: float, end: float) -> Sequence[str]:
        """Returns what it measured between two clip times, as a few lines that a model can be given."""
        return ()

    @property
    def follows_frames(self) -> bool:
        """Whether its times are frames of the clip's first video, so that it moves with that."""
        return False

    @property
    def about(self) -> str:
        """What the tracks dialog says of a track that is no estimate."""
        return ""

    @property
    def estimate_remark(self) -> str:
        """For an estimate, what must be said before the names of its models, such as "Nobody was found. "."""
        return ""

    def automatic_value(self, setting: str) -> str:
        """Returns, in words, what was worked out for a setting that has no stored value."""
        return ""

    @classmethod
    def settings(cls, is_estimate: bool) -> Sequence[TrackSetting]:
        """Returns the settings that the tracks dialog offers, also for a file that cannot be read without them."""
        return ()

    @classmethod
    def recognises(cls, path: Path) -> bool:
        """Returns whether a file with one of the kind's endings is such a track. It may raise OSError.

        Override it for an ending that other files have too, such as .json or .csv, and read as little as will tell.
        """
        return True

    @classmethod
    def guessed_offset(cls, path: Path) -> float | None:
        """Returns an offset to begin with, for a file whose clock is not its video's. It is marked as a guess."""
        return None

    @classmethod
    def fallback_files(cls, video: Path, folder_names: Iterable[str], offset: float) -> list[TrackFile]:
        """Returns tracks for a video that has no file of this kind, given the names of the tracks in its folder."""
        return []

    @classmethod
    def combined(cls, tracks: Sequence[Self], clip: Clip) -> Sequence[Self]:
        """Returns a clip's tracks of this kind, changed in whatever way they bear on each other."""
        return tracks

    @classmethod
    def recordings_in(cls, path: Path) -> list[str]:
        """Returns the parts of a file that the `recording` setting can choose between."""
        return []

    @classmethod
    def recording_title(cls, path: Path) -> str:
        """Returns what the file's format calls one of those parts."""
        return "Recording"

    @classmethod
    def estimate_in(cls, path: Path) -> EstimateLabel | None:
        """Returns the label of a file that a model made. Returns None for any other, or if it cannot be read."""
        return None

    @classmethod
    def text_bytes(cls, path: Path) -> int:
        """Returns how many of a file's first bytes may hold words whose encoding an import reports. 0 means none."""
        return 0


TRACK_KINDS: Registry[type[Track]] = Registry("kind of track")


def is_own_estimate(kind: type[Track], path: Path) -> bool:
    """Returns whether a file was written by the estimator that has the kind's name."""
    label = kind.estimate_in(path)
    return label is not None and label.by == kind.kind


def in_spans(times: Series, spans: Sequence[TimeWindow], margin: float = 0.0) -> NDArray[np.bool_]:
    """Returns, for each time, whether it lies in one of the spans or within `margin` seconds of one."""
    inside = np.zeros(len(times), bool)
    for start, end in spans:
        inside |= (times >= start - margin) & (times <= end + margin)
    return inside
