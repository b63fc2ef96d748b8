"""Makes the clips that tables name, links them to their videos and tracks, and repairs links that are broken or wrong.

A clip is "listed" if a clips table describes it, apart from any question. Questions then find it by its name.
"""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

from cuelens.core.errors import FileError
from cuelens.core.folders import absolute, atomic_write
from cuelens.core.formats.contents import Contents, EmbeddedVideo, ListedClip
from cuelens.core.media.endings import MEDIA_ENDINGS
from cuelens.core.media.frame_folders import assumed_rate_note, is_folder, stated_rate
from cuelens.core.records import CameraView, TrackFile
from cuelens.core.study import Study, clips, links, questions, windows
from cuelens.core.study.links import SingleViewClip, VideoLink
from cuelens.core.study.windows import CUT_VIEW
from cuelens.core.text import count_of, parse_path
from cuelens.core.text_files import encoding_note, is_unicode
from cuelens.core.tracks import TRACK_KINDS
from cuelens.core.tracks.discovery import text_encoding, track_names, tracks_beside

from .file_search import FileFinder
from .folder_names import FolderIndex, folders_of, shared_depth
from .report import FileReport
from .video_identity import clip_name, view_names

_EMBEDDED_FOLDER = "embedded-videos"
_KEY_ENCODER = json.JSONEncoder(ensure_ascii=False)
_MAX_NAMES_IN_NOTE = 10


def locate_media(study: Study, folder: Path) -> list[str]:
    """Links the study's missing videos and tracks to those under a folder, and says what is still missing."""
    with study.transaction():
        linker = ClipLinker(study, [], absolute(folder))
        return linker.relink_missing() + linker.encoding_notes()


class ClipLinker:
    """Holds an index of the study's clips during one transaction, and writes all changes to them.

    `media`, and then `folders`, are searched for files that are not where a table says.
    """

    def __init__(self, study: Study, folders: Sequence[Path], media: Path | None = None) -> None:
        self._study = study
        self._finder = FileFinder(folders, media)
        self._track_names = cache(track_names)
        self.names = clips.names(study)  # by row
        self.missing: list[str] = []  # the videos that the last `relink_missing` did not find
        self._clip_cache: dict[tuple[tuple[str, ...], Path], int] = {}  # the results of `clip_for`
        self._by_key = clips.rows_by_key(study)
        self._by_paths = links.whole_file_clips(study)
        self._released: set[int] = set()
        self._linked_folders: dict[Path, None] = {}  # the videos that may be folders of frames, in order
        self._removed_links: list[str] = []  # in words
        self._old_tracks = {link.stored for link in links.tracks(study)}
        # The listed clips: by name, then by the name as written, each with its row and whether that name is a video's.
        self._listed: dict[str, dict[str, tuple[int, bool]]] = defaultdict(dict)
        self._listed_index = FolderIndex[str]()
        for row, name, fields in clips.listed(study):
            written, by_video = fields["listed"]
            self._listed[name][written] = (row, by_video)
            self._listed_index.add(name, parse_path(written), written)

    def expect(self, tables: Iterable[Contents]) -> None:
        """Takes every table of an import before any is stored, so that no name gets a file that is another's.

        A clip that turns out to have another recording's video loses it.
        """
        study, videos = self._study, links.videos(self._study)
        paths = [path for table in tables for path in _paths_named_in(table)]
        paths += [(link.named, "", link.dataset) for link in videos]
        for track in links.tracks(study):
            # A track's stored path is where it was found, so it says nothing about tracks of other names.
            path = study.real_path(track.stored)
            paths.append((path.as_posix(), track.kind, path.name))
        self._finder.expect(paths)
        for link in videos:
            if link.stored and not link.stored.endswith(link.named):
                path = study.real_path(link.stored)
                is_wrong = self._finder.is_another_recording(link.named, path, may_be_chosen=True)
                if is_wrong and not self._is_where_table_says(link, path):
                    links.unlink(study, link)
                    self._removed_links.append(f"{link.named} to {path}")
        if self._removed_links:
            self._by_paths = links.whole_file_clips(study)

    # Clips that questions name.

    def clip_for(self, videos: tuple[str, ...], folder: Path, dataset: str) -> int | None:
        """Returns the clip with these views, as a table in `folder` names them. It is made if it is new."""
        if not videos:
            return None
        if (clip := self._clip_cache.get((videos, folder))) is None:
            paths = [self._finder.find(named, folder) for named in videos]
            clip = self._listed_clip_for(videos[0], paths[0]) if self._listed and len(videos) == 1 else None
            clip = self._clip_cache[videos, folder] = clip or self._unlisted_clip_for(videos, paths, dataset)
        return clip

    def empty_clip(self, key: str, name: str) -> int:
        """Returns the clip with this key. If it is new, it is made without views, for a loose video or track."""
        return self._by_key.get(_key("", key)) or self._add(_key("", key), name, [])

    def release(self, clip: int) -> None:
        """Notes that a question has left this clip. `relink_missing` deletes it if nothing else needs it."""
        self._released.add(clip)

    def _unlisted_clip_for(self, videos: tuple[str, ...], paths: list[Path | None], dataset: str) -> int:
        key = _key(dataset, *videos)
        clip = self._by_key.get(key) or self._by_paths.get(tuple(paths))
        clip = clip or self._add(key, clip_name(videos), list(map(CameraView, view_names(videos), videos, paths)))
        for position, path in enumerate(paths):
            if path is not None:
                self._link(clip, position, path)
        if all(paths):
            self._by_paths[tuple(paths)] = clip
        return clip

    def _listed_clip_for(self, named: str, path: Path | None) -> int | None:
        """Returns the listed clip that a question's video is, and gives it that file if it lacks it."""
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
                else _with_cut_view(clip.views, CameraView(CUT_VIEW, named, path))
            )
            self._set_views(row, views, clip.duration)
        return row

    # Clips that a table lists.

    def add_listed(self, listed: Sequence[ListedClip], folder: Path, source: int, report: FileReport) -> None:
        """Stores clips that a table describes, in place of any that questions made, and counts them in the report."""
        if not listed:
            return
        name_counts = Counter(clip_name((_written_name(clip),)) for clip in listed)
        unlisted = _UnlistedClips(links.unlisted_single_views(self._study))
        taken: set[int] = set()
        for clip in listed:
            written = _written_name(clip)
            name = clip_name((written,))
            views = [replace(view, path=self._finder.find(view.named, folder)) for view in clip.views]
            is_ambiguous = name_counts[name] > 1 or (clip.by_video and unlisted.has_several_paths(name))
            if is_ambiguous:  # only those with its video or in its folder can be this clip
                candidates = unlisted.near(name, written, views[0].path if views else None)
            else:
                candidates = unlisted.by_name[name]
            same = [
                other.row
                for other in candidates
                if other.row not in taken and self._is_same_clip(clip, views, other, is_ambiguous)
            ]
            taken.update(same)
            before = None
            if written in self._listed[name]:
                row, _ = self._listed[name][written]
                before = clips.as_imported(self._study, row)
            else:
                row = same[0] if same else self._add(_key("", "listed", written), name, [])
                self._listed_index.add(name, parse_path(written), written)
                report.new_clips += 1
            self._listed[name][written] = (row, clip.by_video)
            clips.set_source(self._study, row, source)
            self._store_listed(row, clip, views, folder)
            if before and before != clips.as_imported(self._study, row):
                report.changed_clips += 1
            for replaced in same:
                if replaced != row:
                    questions.replace_clip(self._study.db, replaced, row)
                    clips.inherit_spans(self._study, replaced, row)
                    self.release(replaced)
        self._clip_cache.clear()
        self._by_paths = links.whole_file_clips(self._study)

    def _is_same_clip(
        self, listed: ListedClip, views: list[CameraView], other: SingleViewClip, is_ambiguous: bool
    ) -> bool:
        """Returns whether a question's video, which has this listed clip's name, is that clip."""
        if listed.by_video and other.path and views[0].path:
            return other.path == views[0].path
        written = parse_path(_written_name(listed))
        if self._finder.is_another_recording(other.named, written):
            return False
        return not is_ambiguous or shared_depth(folders_of(parse_path(other.named)), folders_of(written)) > 0

    def _store_listed(self, row: int, clip: ListedClip, views: list[CameraView], folder: Path) -> None:
        old = clips.as_imported(self._study, row)
        was_listed = "listed" in old.fields
        if clip.by_video and not views[0].path and old.views:
            views = list(old.views)
        elif not clip.by_video:
            # A question's file of just this clip stays as a view: the long recording may not be at hand.
            cuts = [view for view in old.views if view.path and (view.name == CUT_VIEW or not was_listed)]
            if cuts and cuts[0].path not in [view.path for view in views]:
                views = _with_cut_view(views, replace(cuts[0], name=CUT_VIEW))
        if was_listed and not clip.by_video:
            new_offsets, old_offsets = ([(view.named, view.offset) for view in some] for some in (views, old.views))
            is_same_window = new_offsets == old_offsets and clip.duration == old.duration
            links.remove_tracks(self._study, row, TRACK_KINDS.names(), is_same_window=is_same_window)
        if not clip.by_video and (sizes := windows.new_sizes(old, views)):
            clips.describe(self._study, row, {windows.SIZES: sizes})
        self._set_views(row, views, clip.duration)
        for track in clip.tracks:
            path = self._finder.find(track.path.as_posix(), folder, kind=track.kind) or folder / track.path
            clips.attach(self._study, row, [replace(track, path=path)], stated=True)
        clips.describe(self._study, row, clip.fields | {"listed": [_written_name(clip), clip.by_video]})

    # Files that are still missing once the tables are stored.

    def extract_embedded_videos(self, tables: Iterable[Contents]) -> None:
        """Gives each view whose video was not found the one that a log holds under its name.

        These are written out beside the study, since only files can be played.
        """
        embedded = {named: video for table in tables for named, video in table.embedded.items()}
        if not embedded:
            return
        for link in links.videos(self._study):
            if link.stored is None and link.named in embedded:
                path = _write_video(embedded[link.named], self._study.path.parent / _EMBEDDED_FOLDER)
                clips.set_video(self._study, link.clip, link.position, path)

    def relink_missing(self, table_folders: Sequence[Path] = (), noted: Set[str] | None = None) -> list[str]:
        """Looks for every video and track that is missing, and returns notes on those that still are.

        A file whose table lies in one of `table_folders` is searched for under that folder too. With `noted`, the
        notes are only about the videos of these names.
        """
        study = self._study
        clips.discard(study, self._released)
        self.expect(())
        searched, folders = set(table_folders), links.table_folders(study)

        def find(clip: int, named: str, kind: str = "") -> Path | None:
            return self._finder.find(named, folders.get(clip), kind, folders.get(clip) in searched)

        missing_videos, missing_tracks = [], []
        for link in links.videos(study):
            old = study.real_path(link.stored) if link.stored else None
            if old is None or not old.exists():
                if path := find(link.clip, link.named):
                    self._link(link.clip, link.position, path)
                elif link.named not in self._finder.ambiguous:
                    missing_videos.append(link.named)
            elif _is_in_other_folder(link.named, old):
                self._prefer_named_folder(link, old)
        for track in links.tracks(study, with_estimates=True):
            if not (old := study.real_path(track.stored)).exists():
                if path := find(track.clip, old.as_posix(), track.kind):
                    clips.attach(study, track.clip, [TrackFile(track.kind, path)])
                else:
                    missing_tracks.append(old.name)

        notes = self._finder.notes() + self._rate_notes()
        if removed := self._removed_links:
            count = count_of(len(removed), "link")
            notes.append(f"Removed {count} to another recording of the same name, such as {removed[0]}.")
        self.missing = list(dict.fromkeys(missing_videos))
        if noted is not None:
            self.missing, missing_tracks = [name for name in self.missing if name in noted], []
        return notes + [
            f"{count_of(len(names), noun)} not found, such as {names[0]}. Use Locate media, or import --media."
            for names, noun in ((self.missing, "video"), (list(dict.fromkeys(missing_tracks)), "track"))
            if names
        ]

    def encoding_notes(self) -> list[str]:
        """Returns notes that name the newly attached tracks whose text is not in Unicode."""
        new_tracks = dict.fromkeys(
            (link.kind, link.stored) for link in links.tracks(self._study) if link.stored not in self._old_tracks
        )
        by_encoding = defaultdict(list)
        for kind, stored in new_tracks:
            track = TrackFile(kind, self._study.real_path(stored))
            if (encoding := text_encoding(track)) and not is_unicode(encoding):
                by_encoding[encoding].append(track.path.name)
        notes = []
        for encoding, names in by_encoding.items():
            more = f" and {len(names) - _MAX_NAMES_IN_NOTE:,} more" if len(names) > _MAX_NAMES_IN_NOTE else ""
            notes.append(f"{', '.join(names[:_MAX_NAMES_IN_NOTE])}{more}: {encoding_note(encoding)}")
        return notes

    def _rate_notes(self) -> list[str]:
        """Returns a note if folders of frames were linked whose names do not say how fast they play."""
        folders = [path for path in self._linked_folders if not stated_rate(path) and is_folder(path)]
        if not folders:
            return []
        more = f" (as for {len(folders) - 1:,} more)" if len(folders) > 1 else ""
        return [f"{folders[0].name}{more}: {assumed_rate_note(folders[0])}"]

    def _prefer_named_folder(self, link: VideoLink, old: Path) -> None:
        """Replaces a video that matched by name alone, if there is one in the folder that its table names."""
        path = self._finder.find_in_named_folder(link.named)
        if path and path != old and not path.samefile(old):
            links.unlink(self._study, link)
            self._link(link.clip, link.position, path)
            self._removed_links.append(f"{link.named} to {old}")

    @cached_property
    def _table_folders(self) -> dict[int, Path]:
        return links.table_folders(self._study)

    def _is_where_table_says(self, link: VideoLink, path: Path) -> bool:
        """Returns whether the written path leads to this file. Its folder may be a symbolic link to another name."""
        folder = self._table_folders.get(link.clip)
        return folder is not None and absolute(folder / parse_path(link.named)) == path

    # Writing.

    def _add(self, key: str, name: str, views: list[CameraView]) -> int:
        clip = self._by_key[key] = clips.add(self._study, key, name, views)
        self.names[clip] = name
        return clip

    def _set_views(self, row: int, views: list[CameraView], duration: float | None) -> None:
        clips.set_views(self._study, row, views, duration)
        for position, view in enumerate(views):
            if view.path:
                self._link(row, position, view.path)

    def _link(self, clip: int, position: int, path: Path) -> None:
        """Gives a view its video, and the clip the tracks that lie beside that video."""
        offset = clips.set_video(self._study, clip, position, path)
        if path.suffix.lower() not in MEDIA_ENDINGS:
            self._linked_folders[path] = None
        clips.attach(self._study, clip, tracks_beside(path, self._track_names(path.parent).get(path.stem, ()), offset))


class _UnlistedClips:
    """The clips that questions have made of single videos, indexed for finding those that a listed clip replaces."""

    def __init__(self, unlisted: Iterable[SingleViewClip]) -> None:
        self.by_name: dict[str, list[SingleViewClip]] = defaultdict(list)
        self._by_path: dict[tuple[str, Path | None], list[SingleViewClip]] = defaultdict(list)
        self._by_folder: dict[tuple[str, tuple[str, ...]], list[SingleViewClip]] = defaultdict(list)
        self._written_paths: dict[str, set[str]] = defaultdict(set)
        for clip in unlisted:
            self.by_name[clip.name].append(clip)
            self._by_path[clip.name, clip.path].append(clip)
            self._by_folder[clip.name, folders_of(parse_path(clip.named))[:1]].append(clip)
            self._written_paths[clip.name].add(clip.named)

    def has_several_paths(self, name: str) -> bool:
        return len(self._written_paths[name]) > 1

    def near(self, name: str, named: str, path: Path | None) -> list[SingleViewClip]:
        """Returns the clips of this name that have this file, or were written in the same folder as `named`."""
        with_path = self._by_path[name, path] if path else []
        return list(dict.fromkeys(with_path + self._by_folder[name, folders_of(parse_path(named))[:1]]))


def _key(*parts: str) -> str:
    """Returns a clip's key, by which edits name it: its dataset or "", then its videos as they were written."""
    return _KEY_ENCODER.encode(parts)


def _written_name(clip: ListedClip) -> str:
    return clip.views[0].named if clip.by_video else clip.name


def _paths_named_in(table: Contents) -> Iterator[tuple[str, str, str]]:
    """Yields each video and track that a table names, as `FileFinder.expect` takes them."""
    source = str(table.path)
    for videos in {question.videos for question in table.questions}:
        yield from ((named, "", source) for named in videos)
    for clip in table.clips:
        yield from ((view.named, "", source) for view in clip.views)
        yield from ((track.path.as_posix(), track.kind, source) for track in clip.tracks)


def _is_in_other_folder(named: str, path: Path) -> bool:
    folder = parse_path(named).parent.name
    return bool(folder) and folder.casefold() != path.parent.name.casefold()


def _with_cut_view(views: Sequence[CameraView], cut: CameraView) -> list[CameraView]:
    """Returns the views with this one for the cut file. It comes first if no other has been found."""
    others = [view for view in views if view.name != CUT_VIEW]
    return [*others, cut] if any(view.path for view in others) else [cut, *others]


def _write_video(video: EmbeddedVideo, folder: Path) -> Path:
    path = folder / f"{hashlib.sha256(video.data).hexdigest()[:16]}{video.ending}"
    try:
        folder.mkdir(exist_ok=True)
        with atomic_write(path) as temporary:
            temporary.write_bytes(video.data)
    except OSError as error:
        raise FileError.from_os(path, error) from error
    return path
