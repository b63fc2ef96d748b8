"""Making the clips that files name, and linking them to their videos and tracks."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from pathlib import Path

from cuelens.core.folders import absolute
from cuelens.core.formats.contents import Contents, ListedClip
from cuelens.core.records import CameraView, TrackFile
from cuelens.core.study import Study, clips, links
from cuelens.core.text import count_of, parse_path
from cuelens.core.tracks.discovery import track_names, tracks_beside

from .file_search import FileFinder, media_stem
from .folder_names import FolderIndex, folders_of, shared_folders
from .track_encodings import encoding_notes

_KEYS = json.JSONEncoder(ensure_ascii=False)
_CUT = "clip"  # the view of a listed clip that is its own cut file


class ClipLinker:
    """Makes and mends clips. `media`, and then `folders`, are searched for files that are not where a table says."""

    def __init__(self, study: Study, folders: Sequence[Path], media: Path | None = None) -> None:
        self._study, self._db = study, study.db
        self._finder = FileFinder(folders, media)
        self._track_names = cache(track_names)
        self.names = clips.names(study)
        self.missing: list[str] = []  # as of the last `mend`
        self._by_name: dict[tuple[tuple[str, ...], Path], int] = {}
        self._by_key: dict[str, int] = dict(self._db.execute("SELECT key, id FROM clips"))
        self._by_paths = {paths: clip for clip, paths in self._paths().items()}
        self._released: set[int] = set()
        self._unlinked: list[str] = []
        self._old_tracks = {stored for _, _, stored in links.tracks(study)}
        self._listed_index = FolderIndex[str]()
        # The clips that a table lists: by name, then by the name as written, each with whether that is a video's.
        self._listed: dict[str, dict[str, tuple[int, bool]]] = defaultdict(dict)
        for row, name, fields in self._db.execute("SELECT id, name, fields FROM clips WHERE source NOT NULL"):
            written, by_video = json.loads(fields)["listed"]
            self._listed[name][written] = (row, by_video)
            self._listed_index.add(name, parse_path(written), written)

    def expect(self, tables: Iterable[Contents]) -> None:
        """Takes every table of an import before any is stored, so that no name gets a file that is another's.

        A clip that turns out to have another recording's video loses it.
        """
        videos = links.videos(self._study)
        # A track's stored path is where it was found, so it says nothing about tracks of other names.
        files = [(self._study.real_path(stored), kind) for _, kind, stored in links.tracks(self._study)]
        tracks = [(path.as_posix(), kind, path.name) for path, kind in files]
        known = [(link.named, "", link.dataset) for link in videos]
        self._finder.expect([*(mention for table in tables for mention in _mentions(table)), *known, *tracks])
        for link in videos:
            if link.stored and not link.stored.endswith(link.named):
                path = self._study.real_path(link.stored)
                is_wrong = self._finder.is_another_recording(link.named, path, may_be_chosen=True)
                if is_wrong and not self._is_beside_table(link, path):
                    links.unlink(self._study, link)
                    self._unlinked.append(f"{link.named} to {path}")
        if self._unlinked:
            self._by_paths = {paths: clip for clip, paths in self._paths().items()}

    def encoding_notes(self) -> list[str]:
        """Names those of the tracks that were attached since the start that are not in Unicode."""
        new = {(kind, stored): None for _, kind, stored in links.tracks(self._study) if stored not in self._old_tracks}
        return encoding_notes((kind, self._study.real_path(stored)) for kind, stored in new)

    def clip_for(self, videos: tuple[str, ...], folder: Path, dataset: str) -> int | None:
        """The clip with these views, as a file in `folder` names them."""
        if not videos:
            return None
        if (clip := self._by_name.get((videos, folder))) is None:
            paths = [self._finder.find(named, folder) for named in videos]
            clip = self._listed_as(videos[0], paths[0]) if self._listed and len(videos) == 1 else None
            clip = self._by_name[videos, folder] = clip or self._own_clip(videos, paths, dataset)
        return clip

    def add_alone(self, key: str, name: str) -> int:
        """A clip with no video, for tracks."""
        return self._by_key.get(_key("", key)) or self._add(_key("", key), name, [])

    def add_listed(self, listed: Sequence[ListedClip], folder: Path, source: int) -> int:
        """Stores clips that a table describes, in place of any that questions made. Returns how many are new."""
        if not listed:
            return 0
        namesakes = Counter(clip_name((_written(clip),)) for clip in listed)
        unlisted: dict[object, list[tuple[int, str, Path | None]]] = defaultdict(list)
        for row, name, named, path in self._db.execute(
            """SELECT id, c.name, named, path FROM clips c JOIN views ON clip = id WHERE source IS NULL
               GROUP BY id HAVING count(*) = 1"""
        ):
            video = path and self._study.real_path(path)
            for key in (name, (name, video), (name, folders_of(parse_path(named))[:1])):
                unlisted[key].append((row, named, video))
        has_namesakes = cache(lambda name: len({named for _, named, _ in unlisted[name]}) > 1)
        taken: set[int] = set()
        before = sum(map(len, self._listed.values()))
        for clip in listed:
            written = _written(clip)
            name = clip_name((written,))
            views = [replace(view, path=self._finder.find(view.named, folder)) for view in clip.views]
            in_doubt = namesakes[name] > 1 or (clip.by_video and has_namesakes(name))
            others = unlisted[name]
            if in_doubt:  # only those with its video or in its folder can be this clip
                by_path = unlisted[name, views[0].path] if views and views[0].path else []
                others = list(dict.fromkeys(by_path + unlisted[name, folders_of(parse_path(written))[:1]]))
            same = [other for other in others if other[0] not in taken and self._is_same(clip, views, other, in_doubt)]
            taken.update(row for row, _, _ in same)
            known = self._listed[name].get(written)
            row = known[0] if known else same[0][0] if same else self._add(_key("", "listed", written), name, [])
            self._listed[name][written] = (row, clip.by_video)
            if not known:
                self._listed_index.add(name, parse_path(written), written)
            self._db.execute("UPDATE clips SET source = ? WHERE id = ?", (source, row))
            self._store_listed(row, clip, views, folder)
            for replaced, _, _ in same:
                if replaced != row:
                    self._db.execute("UPDATE questions SET clip = ? WHERE clip = ?", (row, replaced))
                    self.release(replaced)
        self._by_name.clear()
        self._by_paths = {paths: clip for clip, paths in self._paths().items()}
        return sum(map(len, self._listed.values())) - before

    def release(self, clip: int) -> None:
        """Says that a question has left this clip, which `mend` deletes if nothing else needs it."""
        self._released.add(clip)

    def mend(self, beside: Sequence[Path] = ()) -> list[str]:
        """Looks for every file that is missing, also as tables in these folders would name it. Says which still are."""
        clips.discard(self._study, self._released)
        self.expect(())
        searched, folders, tracks = set(beside), links.table_folders(self._study), []

        def find(clip: int, named: str, kind: str = "") -> Path | None:
            return self._finder.find(named, folders.get(clip), kind, folders.get(clip) in searched)

        self.missing = []
        for link in links.videos(self._study):
            old = self._study.real_path(link.stored) if link.stored else None
            if old is None or not old.exists():
                if path := find(link.clip, link.named):
                    self._link(link.clip, link.position, path)
                elif link.named not in self._finder.ambiguous:
                    self.missing.append(link.named)
            elif _is_by_name_alone(link.named, old):
                self._link_better(link, old)
        for clip, kind, stored in self._db.execute("SELECT clip, kind, path FROM tracks").fetchall():
            if not (gone := self._study.real_path(stored)).exists():
                if path := find(clip, gone.as_posix(), kind):
                    clips.attach(self._study, clip, [TrackFile(kind, path)])
                else:
                    tracks.append(gone.name)
        notes = self._finder.notes()
        if self._unlinked:
            count = count_of(len(self._unlinked), "link")
            notes.append(f"Removed {count} to another recording of the same name, such as {self._unlinked[0]}.")
        self.missing = list(dict.fromkeys(self.missing))
        return notes + [
            f"{count_of(len(names), what)} not found, such as {names[0]}. Use Locate media, or import --media."
            for names, what in ((self.missing, "video"), (list(dict.fromkeys(tracks)), "track"))
            if names
        ]

    @cached_property
    def _table_folders(self) -> dict[int, Path]:
        return links.table_folders(self._study)

    def _link_better(self, link: links.VideoLink, old: Path) -> None:
        """A video that matched by name alone gives way to one in the folder that its table names."""
        path = self._finder.find_in_its_folder(link.named)
        if path and path != old and not path.samefile(old):
            links.unlink(self._study, link)
            self._link(link.clip, link.position, path)
            self._unlinked.append(f"{link.named} to {old}")

    def _is_beside_table(self, link: links.VideoLink, path: Path) -> bool:
        """The folder that a table names may be a link to one of another name."""
        folder = self._table_folders.get(link.clip)
        return folder is not None and absolute(folder / parse_path(link.named)) == path

    def _is_same(
        self, listed: ListedClip, views: list[CameraView], other: tuple[int, str, Path | None], in_doubt: bool
    ) -> bool:
        """Whether a question's video, which has this listed clip's name, is that clip."""
        _, named, path = other
        if listed.by_video and path and views[0].path:
            return path == views[0].path
        written = parse_path(_written(listed))
        if self._finder.is_another_recording(named, written):
            return False
        return not in_doubt or shared_folders(folders_of(parse_path(named)), folders_of(written)) > 0

    def _own_clip(self, videos: tuple[str, ...], paths: list[Path | None], dataset: str) -> int:
        key = _key(dataset, *videos)
        clip = self._by_key.get(key) or self._by_paths.get(tuple(paths))
        clip = clip or self._add(key, clip_name(videos), list(map(CameraView, _view_names(videos), videos, paths)))
        for position, path in enumerate(paths):
            if path is not None:
                self._link(clip, position, path)
        if all(paths):
            self._by_paths[tuple(paths)] = clip
        return clip

    def _add(self, key: str, name: str, views: list[CameraView]) -> int:
        clip = self._by_key[key] = clips.add(self._study, key, name, views)
        self.names[clip] = name
        return clip

    def _listed_as(self, named: str, path: Path | None) -> int | None:
        name = clip_name((named,))
        _, best = self._listed_index.nearest(name, folders_of(parse_path(named)))
        if len(best) != 1 or self._finder.is_another_recording(named, parse_path(best[0])):
            return None
        row, by_video = self._listed[name][best[0]]
        clip = clips.as_imported(self._study, row)
        if path and path not in [view.path for view in clip.views]:
            if by_video and clip.views[0].path:
                return None  # another video of the same name
            views = (
                [CameraView("", named, path)]
                if by_video
                else _with_cut(list(clip.views), CameraView(_CUT, named, path))
            )
            self._set_views(row, views, clip.duration)
        return row

    def _store_listed(self, row: int, clip: ListedClip, views: list[CameraView], folder: Path) -> None:
        old = clips.as_imported(self._study, row)
        if clip.by_video and not views[0].path and old.views:
            views = list(old.views)
        elif not clip.by_video:
            # A question's own file for the clip stays as a view: the long recording may not be at hand.
            cuts = [v for v in old.views if v.path and (v.name == _CUT or "listed" not in old.fields)]
            if cuts and cuts[0].path not in [view.path for view in views]:
                views = _with_cut(views, replace(cuts[0], name=_CUT))
        if "listed" in old.fields and not clip.by_video:
            is_same = [(v.named, v.offset) for v in views] == [(v.named, v.offset) for v in old.views]
            keeps_estimates = is_same and clip.duration == old.duration
            self._db.execute(
                "DELETE FROM tracks WHERE clip = ? AND NOT (? AND estimator NOT NULL)", (row, keeps_estimates)
            )
        self._set_views(row, views, clip.duration)
        for track in clip.tracks:
            path = self._finder.find(track.path.as_posix(), folder, kind=track.kind) or folder / track.path
            clips.attach(self._study, row, [replace(track, path=path)], stated=True)
        clips.describe(self._study, row, clip.fields | {"listed": [_written(clip), clip.by_video]})

    def _set_views(self, row: int, views: list[CameraView], duration: float | None) -> None:
        clips.set_views(self._study, row, views, duration)
        for position, view in enumerate(views):
            if view.path:
                self._link(row, position, view.path)

    def _paths(self) -> dict[int, tuple[Path | None, ...]]:
        """Of the clips that are whole files."""
        paths: dict[int, tuple[Path | None, ...]] = defaultdict(tuple)
        for clip, stored in self._db.execute(
            """SELECT clip, CASE WHEN duration IS NULL AND offset = 0 THEN path END FROM views JOIN clips ON id = clip
               ORDER BY clip, position"""
        ):
            paths[clip] += (stored and self._study.real_path(stored),)
        return {clip: found for clip, found in paths.items() if all(found)}

    def _link(self, clip: int, position: int, path: Path) -> None:
        offset = clips.set_video(self._study, clip, position, path)
        clips.attach(self._study, clip, tracks_beside(path, self._track_names(path.parent).get(path.stem, ()), offset))


def locate_media(study: Study, folder: Path) -> list[str]:
    """Links the study's missing videos and tracks to those under a folder, and says what is still missing."""
    with study.transaction():
        locator = ClipLinker(study, [], absolute(folder))
        return locator.mend() + locator.encoding_notes()


@lru_cache(maxsize=2**17)  # each run's file may name every clip again
def clip_name(videos: tuple[str, ...]) -> str:
    """lift-front.mp4 and lift-side.mp4 are views of "lift"."""
    stems = [media_stem(parse_path(named)) for named in videos]
    return stems[0][: max(_shared_start(stems) - 1, 0)] or stems[0]


def _view_names(videos: tuple[str, ...]) -> list[str]:
    if len(videos) == 1:
        return [""]
    stems = [media_stem(parse_path(named)) for named in videos]
    if len(set(stems)) < len(stems):
        return [parse_path(named).parent.name or f"view {n}" for n, named in enumerate(videos, 1)]
    return [stem[_shared_start(stems) :].replace("_", " ") or stem for stem in stems]


def _shared_start(stems: list[str]) -> int:
    """The length of the whole words that several different names begin with."""
    if len(stems) == 1 or len(set(stems)) < len(stems):
        return 0
    shared = os.path.commonprefix(stems)  # noqa: RUF071 - of names, so by character
    return max(shared.rfind(mark) for mark in "-_. ") + 1


def _key(*parts: str) -> str:
    return _KEYS.encode(parts)


def _written(clip: ListedClip) -> str:
    return clip.views[0].named if clip.by_video else clip.name


def _mentions(table: Contents) -> Iterator[tuple[str, str, str]]:
    source = str(table.path)
    for videos in {question.videos for question in table.questions}:
        yield from ((named, "", source) for named in videos)
    for clip in table.clips:
        yield from ((view.named, "", source) for view in clip.views)
        yield from ((track.path.as_posix(), track.kind, source) for track in clip.tracks)


def _is_by_name_alone(named: str, path: Path) -> bool:
    folder = parse_path(named).parent.name
    return bool(folder) and folder.casefold() != path.parent.name.casefold()


def _with_cut(views: list[CameraView], cut: CameraView) -> list[CameraView]:
    views = [view for view in views if view.name != _CUT]
    return [*views, cut] if any(view.path for view in views) else [cut, *views]
