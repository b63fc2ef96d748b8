"""Reads the clips table, in which the user cuts clips out of long recordings. It has a row for each view of a clip."""

from cuelens.core.formats.contents import Contents, ListedClip
from cuelens.core.formats.protocol import InputFile, TableReader
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.spreadsheet_times import mend_times
from cuelens.core.formats.tables.table import BadCell, Header, Row
from cuelens.core.records import CameraView, TrackFile
from cuelens.core.text import parse_time

_LENGTH_TOLERANCE = 0.5  # seconds by which two views of one clip may differ in length


class ClipsTableReader(TableReader):
    """Reads a table with the columns clip and recording, and perhaps view, start, end, pose, speech and offset."""

    name = "clips"
    title = ""

    def recognises_header(self, header: Header) -> bool:
        return header.has("clip", "recording") and "question" not in header and "response" not in header

    def read(self, file: InputFile) -> list[Contents]:
        table, header = file.table, file.header
        clips: dict[str, ListedClip] = {}

        def recordings_of(row: Row) -> tuple[str, ...]:
            return tuple(cells.split_items(header.value(row, "recording")))

        def add_row(_: int, row: Row) -> None:
            name = header.required_text(row, "clip")
            _add_to_clip(clips.setdefault(name, ListedClip(name)), header, row)

        mend_times(table, header.column("start"), header.column("end"), recordings_of)
        table.map_rows(add_row)
        contents = Contents(table.path, "", table.unit, len(table.rows), clips=list(clips.values()), notes=table.notes)
        contents.mapping = table.used_settings
        return [contents]


def _add_to_clip(clip: ListedClip, header: Header, row: Row) -> None:
    start, end = cells.parse_start_and_end(header.text(row, "start"), header.text(row, "end"))
    start = start or 0.0
    if end is not None:
        _set_length(clip, end - start)
    if recording := header.text(row, "recording"):
        _add_view(clip, CameraView(header.text(row, "view"), recording, None, -start))
    pose_offset = _parse_offset(header.text(row, "offset"))
    # Speech is taken to be on the recording's own clock.
    for kind, offset in (("pose", pose_offset), ("speech", 0.0)):
        if named := header.text(row, kind):
            path = cells.parse_track_path(named)
            _add_track(clip, TrackFile(kind, path, (offset or 0.0) - start, verified=offset is not None))
    if not (clip.views or clip.tracks):
        raise BadCell(f'clip "{clip.name}" has no recording.')


def _set_length(clip: ListedClip, length: float) -> None:
    if not length:
        raise BadCell(f'clip "{clip.name}" ends where it starts.')
    if clip.duration is not None and abs(clip.duration - length) > _LENGTH_TOLERANCE:
        raise BadCell(f'clip "{clip.name}" lasts {length:g} s here and {clip.duration:g} s in an earlier row.')
    clip.duration = clip.duration or length


def _add_view(clip: ListedClip, view: CameraView) -> None:
    if view in clip.views:
        return
    if view.name and any(other.name == view.name for other in clip.views):
        raise BadCell(f'clip "{clip.name}" has two views called "{view.name}".')
    clip.views.append(view)


def _add_track(clip: ListedClip, track: TrackFile) -> None:
    """Several rows may name one track. The first that gives its offset counts."""
    earlier = next((other for other in clip.tracks if other.path == track.path), None)
    if earlier is None or (track.verified and not earlier.verified):
        clip.tracks = [*(other for other in clip.tracks if other is not earlier), track]


def _parse_offset(text: str) -> float | None:
    if text.lower() in cells.BLANK:
        return None
    seconds = parse_time(text[1:] if text[0] in "+-−" else text)
    if seconds is None:
        raise BadCell(f'offset "{text[:40]}" is not a time. Use seconds, such as -2.5, or leave it blank if unknown.')
    return -seconds if text[0] in "-−" else seconds
