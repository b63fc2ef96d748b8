"""Checks a kind of track that a plug-in adds, and guards its code, so that a fault costs only that track."""

import inspect
import math
from dataclasses import is_dataclass, replace
from typing import Any

from cuelens.core.errors import FileError
from cuelens.core.media.endings import MEDIA_ENDINGS
from cuelens.core.plugins.guard import PluginGuard, Rule, require, require_attributes, require_endings
from cuelens.core.records import TrackFile

from .estimates import EstimateLabel
from .track import Curve, CutFile, Spans, Track


def checked_kind(name: str, kind: Any, guard: PluginGuard) -> type[Track]:
    """Returns the kind with its methods guarded. Raises WrongShape if it is no usable kind of track."""
    require(inspect.isclass(kind) and issubclass(kind, Track) and is_dataclass(kind), "it must be a subclass of Track")
    require(not inspect.isabstract(kind), f"it lacks {', '.join(sorted(kind.__abstractmethods__))}")
    require_attributes(kind, kind=str, title=str, noun=str, endings=tuple, icon=str, lane_builder=str)
    require(kind.kind == name, "it must be registered under its `kind`")
    require_endings(kind.endings)
    require(MEDIA_ENDINGS.isdisjoint(kind.endings), "its `endings` must not be those of videos or sound")
    kind.is_general = True  # so it comes after every built-in kind, and takes none of their files
    unguarded_lanes = kind.lanes

    def check_loaded(track: Any, *_: object, **__: object) -> None:
        """Tries all that showing the track needs, so that a fault is that file's problem and not the window's."""
        require(isinstance(track, kind), "it must return a track of its kind")
        require(math.isfinite(track.end), "the track's `end` must be a number")
        replace(track.shifted(0.0), file=track.file)
        guard.wrap(unguarded_lanes, f"{kind.__name__}.lanes", Rule(_check_lanes, error=_track_error))(track)

    rules = {
        "load": Rule(check_loaded, error=_loading_error),
        "end": Rule(error=_track_error),
        "shifted": Rule(lambda copy, *_: require(isinstance(copy, kind), "it must return a track"), error=_track_error),
        "write_cut": Rule(_check_cut, error=_track_error),
        "lanes": Rule(_check_lanes, instead=Track.lanes),
        "recognises": Rule(instead=lambda *_: False, passes=(OSError,)),
        "estimate_in": Rule(_check_label, instead=lambda *_: None),
        "combined": Rule(_check_combined, instead=lambda _, tracks, clip: tracks),
    }
    guard.wrap_methods(kind, Track, rules, defaults=True)
    checked: type[Track] = kind
    return checked


def _loading_error(message: str, _kind: type, file: TrackFile, *_: object) -> FileError:
    return FileError(file.path, message)


def _track_error(message: str, track: Track, *_: object) -> FileError:
    return FileError(track.file.path, message)


def _check_lanes(lanes: Any, _track: Track) -> None:
    require(isinstance(lanes, list | tuple), "it must return a list")
    for lane in lanes:
        require(isinstance(lane, Spans | Curve) and isinstance(lane.title, str), "it must return Spans and Curves")
        if isinstance(lane, Curve):
            require(
                lane.times.ndim == 1 and lane.times.shape == lane.values.shape, "a curve needs a value for each time"
            )
        else:
            is_sound = (start <= end and isinstance(label, str) for start, end, label in lane.spans)
            require(all(is_sound), "a span must be a start, an end that is no earlier, and a text")


def _check_cut(cut: object, *_: object) -> None:
    require(
        cut is None or (isinstance(cut, CutFile) and cut.path.is_file()), "it must return the CutFile that it wrote"
    )


def _check_label(label: object, *_: object) -> None:
    require(isinstance(label, EstimateLabel | None), "it must return an EstimateLabel or None")


def _check_combined(tracks: Any, kind: type, *_: object) -> None:
    require(
        isinstance(tracks, list | tuple) and all(isinstance(track, kind) for track in tracks),
        "it must return a list of its tracks",
    )
