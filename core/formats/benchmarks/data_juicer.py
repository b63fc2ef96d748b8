"""Reads Data-Juicer's annotations of people in videos, in the layout of its HumanVBench branch or of its mainline.

Its guesses at age, gender and race are not imported: a review of answers does not need them.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from cuelens.core.errors import FileError
from cuelens.core.formats.contents import Contents, ListedClip
from cuelens.core.formats.protocol import InputFile, Priority, Reader
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.loading import TABLE_ENDINGS, read_table
from cuelens.core.formats.tables.table import Row, Table, cell_text
from cuelens.core.json_files import as_dict, as_list, dig
from cuelens.core.records import CameraView, TrackFile
from cuelens.core.text import count_of, parse_path

_META, _STATS = "__dj__meta__", "_stats"
# Each annotation's key under mainline's _META, and the column that the branch has for it.
_BRANCH_COLUMNS = {
    "human_track_data_path": "__dj__human_track_data_path_",
    "active_speaker_flag": "__dj__ASD_revise_flag_",
    "speech_ASR": "__dj__speech_ASR_",
    "speech_emotion": "__dj__speech_emotion_",
    "track_video_caption": "__dj__track_video_caption_",
    "video_facetrack_attribute_emotion": "__dj__video_facetrack_attribute_emotion_",
    "video_caption": "__dj__video_caption_",
}


class DataJuicerReader(Reader):
    """Reads an export of Data-Juicer as clips, each with its people's boxes, its transcript and its caption."""

    name = "Data-Juicer"
    endings = TABLE_ENDINGS
    priority = Priority.BY_CONTENT

    def recognises(self, file: InputFile) -> bool:
        columns = file.table.columns
        if any(name.startswith("__dj__") for name in columns):
            return True
        return "videos" in columns and "response" not in columns and _stats_file(file.path).is_file()

    def read(self, file: InputFile) -> list[Contents]:
        table, path = file.table, file.path
        is_annotated = any(name == _META or name in _BRANCH_COLUMNS.values() for name in table.columns)
        if "videos" not in table.columns:
            table = _joined_with(table, path.with_stem(path.stem.removesuffix(_STATS) or path.stem))
        elif not is_annotated and _stats_file(path).is_file():
            table = _joined_with(table, _stats_file(path))
        clips = [clip for row_clips in table.map_rows(_clips) for clip in row_clips if clip.name]
        return [Contents(path, self.name, table.unit, len(table.rows), clips=clips, notes=table.notes)]


def _stats_file(export: Path) -> Path:
    return export.with_name(f"{export.stem}{_STATS}.jsonl")


def _joined_with(table: Table, partner: Path) -> Table:
    """Joins two files line by line. Mainline puts the annotations in a second file, in the first one's order."""
    if partner == table.path or not partner.is_file():
        raise FileError(table.path, "these annotations name no videos. Put the export that they belong to beside them.")
    other = read_table(partner, lambda _: False)
    if len(other.rows) != len(table.rows):
        counts = f"it has {count_of(len(table.rows), 'line')} and {partner.name} has {len(other.rows):,}"
        raise FileError(table.path, f"{counts}, so they cannot be paired.")
    rows = [(number, row | other_row) for (number, row), (_, other_row) in zip(table.rows, other.rows, strict=True)]
    return replace(table, rows=rows)


def _clips(_: int, row: Row) -> list[ListedClip]:
    return [_clip(row, index, cell_text(video)) for index, video in enumerate(as_list(row.get("videos")))]


def _clip(row: Row, video_index: int, video: str) -> ListedClip:
    def annotation(key: str) -> Any:
        return dig(as_dict(row.get(_META)).get(key) or row.get(_BRANCH_COLUMNS[key]), video_index)

    clip = ListedClip(parse_path(video).stem, [CameraView("", video, None)], by_video=True)
    for person, track in enumerate(as_list(annotation("human_track_data_path"))):
        if named := cell_text(dig(track, "bbox_path")):
            speaking = dig(annotation("active_speaker_flag"), person)
            settings = {
                "label": f"Person {person + 1}",
                "description": _inner_text(dig(annotation("track_video_caption"), person)),
                "expression": _inner_text(dig(annotation("video_facetrack_attribute_emotion"), person)),
                "speaking": speaking if isinstance(speaking, bool) else None,
            }
            clip.tracks.append(TrackFile("boxes", cells.parse_track_path(named), settings=settings))
    keys = {"transcript": "speech_ASR", "speech_emotion": "speech_emotion", "caption": "video_caption"}
    clip.fields = {name: text for name, key in keys.items() if (text := _inner_text(annotation(key)))}
    if emotion := clip.fields.get("speech_emotion"):
        clip.fields["speech_emotion"] = emotion.strip("<|>").lower()
    return clip


def _inner_text(value: Any) -> str:
    """Returns the text in a value that may be wrapped in lists. The word EMPTY stands for none."""
    while isinstance(value, list | dict):
        value = dig(value, 0 if isinstance(value, list) else "asr")
    text = cell_text(value).strip()
    return "" if text == "EMPTY" else text
