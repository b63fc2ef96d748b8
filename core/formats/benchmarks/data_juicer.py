"""Data-Juicer's annotations of people in videos, in the layout of its HumanVBench branch or of its mainline.

Its guesses at age, gender and race are not imported: a review of answers does not need them.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from cuelens.core.errors import FileError
from cuelens.core.formats.contents import Contents, ListedClip
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.table import Row, Table, cell_text, read_table
from cuelens.core.json_files import dig, keyed, listed
from cuelens.core.records import CameraView, TrackFile
from cuelens.core.text import count_of, parse_path

_META, _STATS = "__dj__meta__", "_stats"
_BRANCH_KEYS = {
    "human_track_data_path": "__dj__human_track_data_path_",
    "active_speaker_flag": "__dj__ASD_revise_flag_",
    "speech_ASR": "__dj__speech_ASR_",
    "speech_emotion": "__dj__speech_emotion_",
    "track_video_caption": "__dj__track_video_caption_",
    "video_facetrack_attribute_emotion": "__dj__video_facetrack_attribute_emotion_",
    "video_caption": "__dj__video_caption_",
}


def holds_annotations(table: Table) -> bool:
    if any(name.startswith("__dj__") for name in table.columns):
        return True
    return "videos" in table.columns and "response" not in table.columns and _stats_of(table.path).is_file()


def read(table: Table) -> list[Contents]:
    rows = [row for _, row in table.rows]
    if "videos" not in table.columns:
        rows = _paired(table, table.path.with_stem(table.path.stem.removesuffix(_STATS) or table.path.stem))
    elif not any(name == _META or name in _BRANCH_KEYS.values() for name in table.columns):
        rows = _paired(table, _stats_of(table.path)) if _stats_of(table.path).is_file() else rows
    whole = replace(table, rows=[(number, row) for (number, _), row in zip(table.rows, rows, strict=True)])
    clips = [clip for found in whole.each(_clips) for clip in found if clip.name]
    return [Contents(table.path, "Data-Juicer", table.unit, len(rows), clips=clips, notes=table.notes)]


def _stats_of(export: Path) -> Path:
    return export.with_name(f"{export.stem}{_STATS}.jsonl")


def _paired(table: Table, partner: Path) -> list[Row]:
    """Mainline puts the annotations in a second file, which only its order ties to the first."""
    if partner == table.path or not partner.is_file():
        raise FileError(table.path, "these annotations name no videos. Put the export that they belong to beside them.")
    other = read_table(partner, lambda _: False)
    if len(other.rows) != len(table.rows):
        counts = f"it has {count_of(len(table.rows), 'line')} and {partner.name} has {len(other.rows):,}"
        raise FileError(table.path, f"{counts}, so they cannot be paired.")
    return [one | two for (_, one), (_, two) in zip(table.rows, other.rows, strict=True)]


def _clips(_: int, row: Row) -> list[ListedClip]:
    return [_clip(row, at, cell_text(video)) for at, video in enumerate(listed(row.get("videos")))]


def _clip(row: Row, at: int, video: str) -> ListedClip:
    def of(key: str) -> Any:
        return dig(keyed(row.get(_META)).get(key) or row.get(_BRANCH_KEYS[key]), at)

    clip = ListedClip(parse_path(video).stem, [CameraView("", video, None)], by_video=True)
    for number, track in enumerate(listed(of("human_track_data_path"))):
        if named := cell_text(dig(track, "bbox_path")):
            speaking = dig(of("active_speaker_flag"), number)
            settings = {
                "label": f"Person {number + 1}",
                "description": _words(dig(of("track_video_caption"), number)),
                "expression": _words(dig(of("video_facetrack_attribute_emotion"), number)),
                "speaking": speaking if isinstance(speaking, bool) else None,
            }
            clip.tracks.append(TrackFile("boxes", cells.track_path(named), settings=settings))
    found = {"transcript": of("speech_ASR"), "speech_emotion": of("speech_emotion"), "caption": of("video_caption")}
    clip.fields = {name: text for name, value in found.items() if (text := _words(value))}
    if emotion := clip.fields.get("speech_emotion"):
        clip.fields["speech_emotion"] = emotion.strip("<|>").lower()
    return clip


def _words(value: Any) -> str:
    """The text in a value that may be wrapped in lists, or be the word EMPTY."""
    while isinstance(value, list | dict):
        value = dig(value, 0 if isinstance(value, list) else "asr")
    text = cell_text(value).strip()
    return "" if text == "EMPTY" else text
