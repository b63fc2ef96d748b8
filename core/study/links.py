"""The repository of the links from clips to their video and track files, as an import makes and repairs them."""

import json
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from . import sources
from .added_tracks import IS_ADDED
from .study import Study


class VideoLink(NamedTuple):
    """One view of a clip, with the video that it names."""

    clip: int
    position: int
    named: str  # as its table wrote it
    stored: str | None  # the study's path to the file, once it has been found
    dataset: str  # empty for a clip that a table lists


class TrackLink(NamedTuple):
    """A track file that is attached to a clip."""

    clip: int
    kind: str
    stored: str  # the study's path to the file


class SingleViewClip(NamedTuple):
    """A clip that has one view, and that no clips table lists."""

    row: int
    name: str
    named: str  # its video, as a table wrote it
    path: Path | None


def videos(study: Study) -> list[VideoLink]:
    rows = study.db.execute(
        "SELECT clip, position, named, path, key FROM views JOIN clips ON id = clip ORDER BY clip, position"
    )
    return [
        VideoLink(clip, position, named, stored, json.loads(key)[0] if key.startswith("[") else "")
        for clip, position, named, stored, key in rows
    ]


def written_paths(study: Study) -> dict[int, str]:
    """Returns, by clip, the path of its first view as its table wrote it."""
    return dict(study.db.execute("SELECT clip, named FROM views WHERE position = 0"))


def whole_file_clips(study: Study) -> dict[tuple[Path | None, ...], int]:
    """Returns, by their videos' paths, the clips whose views are all whole files that have been found."""
    paths: dict[int, list[str | None]] = defaultdict(list)
    for clip, stored in study.db.execute(
        """SELECT clip, CASE WHEN duration IS NULL AND offset = 0 THEN path END FROM views JOIN clips ON id = clip
           ORDER BY clip, position"""
    ):
        paths[clip].append(stored)
    return {tuple(map(study.real_path, filter(None, views))): clip for clip, views in paths.items() if all(views)}


def unlisted_single_views(study: Study) -> list[SingleViewClip]:
    rows = study.db.execute(
        """SELECT id, c.name, named, path FROM clips c JOIN views ON clip = id WHERE source IS NULL
           GROUP BY id HAVING count(*) = 1"""
    )
    return [SingleViewClip(row, name, named, path and study.real_path(path)) for row, name, named, path in rows]


def tracks(study: Study, *, with_estimates: bool = False) -> list[TrackLink]:
    rows = study.db.execute("SELECT clip, kind, path FROM tracks WHERE ? OR estimator IS NULL", (with_estimates,))
    return list(map(TrackLink._make, rows))


def remove_tracks(study: Study, clip: int, known_kinds: list[str], *, is_same_window: bool) -> None:
    """Takes off a clip the tracks that its table or its folder can give it again, and the estimates of another window.

    What was added from Python stays, and so does a track whose plug-in is missing. In another window, where they
    start is a guess.
    """
    study.db.execute(
        f"""DELETE FROM tracks WHERE clip = ? AND CASE WHEN estimator NOT NULL THEN NOT ?
            ELSE NOT {IS_ADDED} AND kind IN (SELECT value FROM json_each(?)) END""",
        (clip, is_same_window, json.dumps(known_kinds)),
    )
    if not is_same_window:
        study.db.execute("UPDATE tracks SET verified = 0 WHERE clip = ?", (clip,))


def table_folders(study: Study) -> dict[int, Path]:
    """Returns, by clip, the folder of a table that names it."""
    folders = {source.row: study.real_path(source.path).parent for source in sources.load(study.db)}
    rows = study.db.execute(
        """SELECT clip, min(source) FROM questions WHERE clip NOT NULL AND source NOT NULL GROUP BY clip
           UNION ALL SELECT id, source FROM clips WHERE source NOT NULL"""
    )
    return {clip: folders[source] for clip, source in rows}


def unlink(study: Study, link: VideoLink) -> None:
    """Takes a wrong video from a clip, with the tracks that were found beside it or estimated from it."""
    assert link.stored is not None
    video = Path(link.stored)
    study.db.execute("UPDATE views SET path = NULL WHERE clip = ? AND position = ?", (link.clip, link.position))
    attached = study.db.execute("SELECT path, estimator FROM tracks WHERE clip = ?", (link.clip,)).fetchall()
    wrong = [
        (link.clip, path)
        for path, estimator in attached
        if (estimator and not link.position) or Path(path).parent == video.parent
    ]
    study.db.executemany("DELETE FROM tracks WHERE clip = ? AND path = ?", wrong)
