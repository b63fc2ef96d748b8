"""Lists, adds and deletes the spans on reviewers' tiers many at a time, for scripts."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from cuelens.core.clips.adding import TABLE, contents_by_clip
from cuelens.core.clips.loading import clip_end, open_views
from cuelens.core.clips.naming import ClipFinder, ClipName
from cuelens.core.errors import CueLensError, FileError
from cuelens.core.media.recording import RecordingCache
from cuelens.core.records import EditAction
from cuelens.core.study import Study, clips, edit_conflicts, tiers
from cuelens.core.tracks.kinds.tables import clip_names
from cuelens.core.tracks.readers.timed import files
from cuelens.core.tracks.readers.timed.clock import TableOptions
from cuelens.core.tracks.readers.timed.table import TimedTable
from cuelens.core.tracks.signals import Span

from . import spans, steps


def span_entries(study: Study, clip: ClipName | None = None) -> list[dict[str, Any]]:
    """Returns an entry for each span of one clip, or of all, in the order of the clips and then of start."""
    with study.reading():
        by_clip, names = tiers.spans_by_clip(study.db), clips.names(study)
        rows = sorted(by_clip) if clip is None else ClipFinder(study).rows(clip)
    fields = ("tier", "start", "end", "label", "author", "id")
    return [
        {"clip": names[row]} | {name: getattr(span, name) for name in fields}
        for row in rows
        for span in by_clip.get(row, ())
    ]


def add_spans(study: Study, clip: ClipName | None, data: Any, tier: str = "") -> int:
    """Draws a table's spans on a clip, or on the clips that it names, as one step. Returns how many were new.

    Raises CueLensError, and changes nothing, if any of them cannot be used.
    """
    study.check_writable()
    with study.reading():
        by_clip, recordings = contents_by_clip(ClipFinder(study), clip, data), RecordingCache()
    wanted = {row: _spans_in(study, row, contents, tier, recordings) for row, contents in by_clip.items()}
    with study.transaction(keeps_questions=True):
        made = spans.additions(study.db, {row: _new(study, row, found) for row, found in wanted.items()})
        steps.commit(study, steps.step_of(made))
    return sum(change.action == EditAction.SPAN for change in made)


def delete_spans(study: Study, ids: Iterable[str]) -> int:
    """Deletes spans by their ids, as one step. Returns how many. Raises CueLensError for an id that no span has."""
    ids = list(dict.fromkeys(ids))
    with study.transaction(keeps_questions=True):
        known = edit_conflicts.named(study.db, EditAction.SPAN)
        if unknown := [span_id for span_id in ids if span_id not in known]:
            raise CueLensError(f'No span has the id "{unknown[0]}". Nothing was deleted. Take the ids from spans().')
        return steps.commit(study, steps.step_of(list(map(spans.deletion, ids))))


def _spans_in(study: Study, row: int, table: object, tier: str, recordings: RecordingCache) -> list[Span]:
    """Returns a table's spans in clip time. A person or a run becomes part of the tier's name."""
    if not isinstance(table, TimedTable):
        raise FileError(TABLE, "it holds signals and no spans. Give those to add_track.")
    with study.reading():
        clip = clips.load(study, row)
    media = open_views(clip, [], recordings)
    own_rows = files.rows_of_clip(table, None, clip_names(clip))
    found, times = files.table_spans(own_rows, TableOptions(media.frame_times, name=tier))
    if not times.timed:
        raise FileError(TABLE, f"it counts frames, and {clip.name} has no video at hand. Give times in seconds.")
    offset = media.first_footage.offset if times.is_by_frame and media.first_footage else 0.0
    found = [replace(span, tier=span.title, person="", run="").shifted(offset) for span in found]
    end = clip_end(clip, recordings)
    for span in found:
        if not span.overlaps(0.0, float("inf") if end is None else end):
            lasts = "" if end is None else f", which lasts {end:g} s"
            raise FileError(TABLE, f"the span from {span.start:g} s to {span.end:g} s is outside {clip.name}{lasts}.")
    return found


def _new(study: Study, row: int, wanted: Sequence[Span]) -> list[Span]:
    """Returns the spans that the clip does not have yet, so that a script can be run again."""
    known = set(map(spans.as_stored, tiers.spans_of(study.db, row)))
    return [span for span in dict.fromkeys(map(spans.as_stored, wanted)) if span not in known]
