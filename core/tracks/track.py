"""JOINED: say what this file does."""

from pathlib import Path

from cuelens.core.records import TrackFile

TrackKey = tuple[str, Path]


def track_key(file: TrackFile) -> TrackKey:
    """What stays the same when a track's offset or settings change."""
    return file.kind, file.path
