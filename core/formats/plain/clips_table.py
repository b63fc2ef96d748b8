"""The clips table: a row for each view of a clip that is a window into a long recording."""

from cuelens.core.formats.contents import Contents, ListedClip
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.spreadsheet_times import settle_times
from cuelens.core.formats.tables.table import BadCell, Header, Row, Table
from cuelens.core.records import CameraView, TrackFile
from cuelens.core.text import parse_time

_SAME_LENGTH = 0.5  # seconds by which two views' windows may differ


def recognises(header: Header) -> bool:
    return header.has("clip", "recording") and "question" not in header and "response" not in header


def read(table: Table) -> list[Contents]:
    header = Header(table.columns)
    clips: dict[str, ListedClip] = {}
    start, end = ("".join(header.columns(name)) for name in ("start", "end"))
    settle_times(table, start, end, lambda row: tuple(cells.split_items(header.value(row, "recording"))))

    def add(_: int, row: Row) -> None:
        name = header.needed(row, "clip")
        clip = clips.setdefault(name, ListedClip(name))
        start, end = cells.span(header.text(row, "start"), header.text(row, "end"))
        start = start or 0.0
        if end is not None:
            _set_length(clip, end - start)
        if recording := header.text(row, "recording"):
            view = CameraView(header.text(row, "view"), recording, None, -start)
            if view not in clip.views:
                if view.name and any(other.name == view.name for other in clip.views):
                    raise BadCell(f'clip "{name}" has two views called "{view.name}".')
                clip.views.append(view)
        offset = _offset(header.text(row, "offset"))
        for kind in ("pose", "speech"):
            if named := header.text(row, kind):
                # The offset is the pose's; speech is taken to be on the recording's own clock.
                shift = offset if kind == "pose" else 0.0
                path = cells.track_path(named)
                known = next((track for track in clip.tracks if track.path == path), None)
                if known is None or (shift is not None and not known.verified):
                    clip.tracks = [track for track in clip.tracks if track is not known]
                    clip.tracks.append(TrackFile(kind, path, (shift or 0.0) - start, verified=shift is not None))
        if not (clip.views or clip.tracks):
            raise BadCell(f'clip "{name}" has no recording.')

    table.each(add)
    contents = Contents(table.path, "", table.unit, len(table.rows), clips=list(clips.values()), notes=table.notes)
    contents.mapping = table.settled
    return [contents]


def _set_length(clip: ListedClip, length: float) -> None:
    if not length:
        raise BadCell(f'clip "{clip.name}" ends where it starts.')
    if clip.duration is not None and abs(clip.duration - length) > _SAME_LENGTH:
        raise BadCell(f'clip "{clip.name}" lasts {length:g} s here and {clip.duration:g} s in an earlier row.')
    clip.duration = clip.duration or length


def _offset(text: str) -> float | None:
    if text.lower() in cells.BLANK:
        return None
    seconds = parse_time(text[1:] if text[0] in "+-−" else text)
    if seconds is None:
        raise BadCell(f'offset "{text[:40]}" is not a time. Use seconds, such as -2.5, or leave it blank if unknown.')
    return -seconds if text[0] in "-−" else seconds
