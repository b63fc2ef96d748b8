"""Reads transcripts in JSON, as Whisper, WhisperX, whisper.cpp, faster-whisper and transformers write them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from cuelens.core.errors import FileError
from cuelens.core.json_files import SeveralDocuments, read_json
from cuelens.core.records import Turn
from cuelens.core.text import parse_number, parse_time, replace_surrogates
from cuelens.core.tracks import limits

_JsonObject = dict[str, Any]

# Best first. "speakers" is insanely-fast-whisper's copy of "chunks" with names.
_LIST_KEYS = ("segments", "speakers", "chunks", "transcription", "word_segments", "words")
_WORD_LIST_KEYS = ("word_segments", "words")
_WRAPPER_KEYS = ("result", "results", "output", "data", "response", "transcript", "transcription")
# A benchmark's or a harness's rows can have text and times too. Keys like these give them away.
_TABLE_KEYS = re.compile(
    r"question|answer|resps|^(pred(iction)?s?|choices|options|candidates|labels?|query|target|correct|doc_id|qid|gt)$",
    re.IGNORECASE,
)
_TABLE_ROW_KEYS = re.compile(r"video|vid_|^vid$|clip|response|prompt|task|emotion|sentiment|intent", re.IGNORECASE)
_SPECIAL_TOKEN = re.compile(r"<\|[^|<>]*\|>|\[_[A-Z]+_\d*\]|\[BLANK_AUDIO\]")
_SENTENCE_ENDS = tuple(".?!。？！")
_PAUSE = 1.0  # seconds
_SLOWEST_LETTER = 20.0  # seconds


def recognises(document: object) -> bool:
    """Returns whether a JSON document, or the start of one, is a transcript."""
    return _rows(document) is not None


def is_whole_transcript(path: Path) -> bool:
    """Returns whether a file that starts as a transcript is one. A benchmark's row can start with its clip's."""
    try:
        return recognises(_document(path))
    except SeveralDocuments:
        return False
    except FileError:
        return True  # `read` will say what is wrong with it


def read(path: Path) -> list[Turn]:
    document = _document(path)
    speech = _rows(document)
    if speech is None:
        if isinstance(document, dict) and "text" in document:
            raise FileError(path, "this transcript has no times. Ask Whisper for segments or timestamps.")
        raise FileError(path, 'this is not a Whisper transcript: it has no "segments" with times and text.')
    key, rows = speech
    turns: list[Turn] = []
    for number, row in enumerate(rows, 1):
        place = f"segment {number}"
        if not isinstance(row, dict):
            raise FileError(path, "this is not a segment with times and text.", place)
        start, end = _interval(path, row, place)
        if start is None and key not in _WORD_LIST_KEYS and not _timed_words(path, row, place):
            raise FileError(path, "it has no start time.", place)
        if start is None and key in _WORD_LIST_KEYS:  # the aligner cannot time figures
            start = end = turns[-1].end if turns else 0.0
        turns += _turns(path, row, start, end, place)
    turns = _ended(_in_seconds(turns))
    one_word_each = key == "chunks" and len(turns) > 3 and all(len(turn.text.split()) == 1 for turn in turns)
    by_word = key in _WORD_LIST_KEYS or (one_word_each and all(turn.end - turn.start < 2 * _PAUSE for turn in turns))
    return list(_sentences(turns)) if by_word else turns


def _document(path: Path) -> Any:
    limits.check_size(path, limits.SPEECH_BYTES)
    return read_json(path)


def _rows(document: object, wrappers: int = 2) -> tuple[str, list[Any]] | None:
    """Returns the key of the list that holds the speech, and that list. It may lie `wrappers` objects deep."""
    if isinstance(document, list):
        if document and _is_segment(document[0], _TABLE_KEYS, _TABLE_ROW_KEYS) and "text" in document[0]:
            return "segments", document
        return _rows(document[0], wrappers - 1) if wrappers and len(document) == 1 else None
    if not isinstance(document, dict) or any(map(_TABLE_KEYS.search, document)):
        return None
    for key in _LIST_KEYS:
        if isinstance(rows := document.get(key), list) and rows:
            untimed = key == "word_segments" and isinstance(rows[0], dict) and "word" in rows[0]
            if untimed or _is_segment(rows[0], _TABLE_KEYS):
                return key, rows
    silent = any(document.get(key) == [] for key in ("segments", "chunks", "transcription"))
    if silent and (len(document) == 1 or {"text", "language", "word_segments", "systeminfo"} & document.keys()):
        return "segments", []
    inner = (_rows(document.get(key), wrappers - 1) for key in _WRAPPER_KEYS if wrappers)
    return next(filter(None, inner), None)


def _is_segment(row: object, *foreign_keys: re.Pattern[str]) -> bool:
    """Returns whether a row has times and text, and no key that matches one of the patterns."""
    if not isinstance(row, dict) or any(pattern.search(key) for pattern in foreign_keys for key in row):
        return False
    timed = "start" in row or any(
        isinstance(row.get(key), list | dict) for key in ("timestamp", "timestamps", "offsets")
    )
    worded = isinstance(row.get("words"), list) and any(
        isinstance(word, dict) and "word" in word for word in row["words"]
    )
    return worded or (timed and isinstance(row.get("text", row.get("word", 0)), str | None))


def _in_seconds(turns: list[Turn]) -> list[Turn]:
    """Converts times that are milliseconds, which some services write under the same keys. No speech is so slow."""
    whole = all(turn.start.is_integer() and turn.end.is_integer() for turn in turns)
    lasting = sum(max(turn.end - turn.start, 0) for turn in turns)
    if whole and lasting > _SLOWEST_LETTER * sum(len(turn.text) for turn in turns) > 0:
        return list(map(_from_milliseconds, turns))
    return turns


def _from_milliseconds(turn: Turn) -> Turn:
    return replace(turn, start=turn.start / 1000, end=turn.end / 1000, words=tuple(map(_from_milliseconds, turn.words)))


def _interval(path: Path, row: _JsonObject, place: str) -> tuple[float | None, float | None]:
    """Returns a row's start and end in seconds, each None if it is not given."""
    values, per_second = [row.get("start"), row.get("end")], 1
    if isinstance(offsets := row.get("offsets"), dict):
        values, per_second = [offsets.get("from"), offsets.get("to")], 1000
    elif isinstance(stamps := row.get("timestamps"), dict):
        values = [stamps.get("from"), stamps.get("to")]
    elif isinstance(pair := row.get("timestamp"), list) and len(pair) == 2:
        values = pair

    def seconds(value: object) -> float | None:
        if value is None or value != value or value == "":  # NaN is how WhisperX says "not aligned"
            return None
        text = str(value) if isinstance(value, str | int | float) else "…"
        time = parse_time(text) if ":" in text else parse_number(text)
        if time is None or abs(time) > limits.SECONDS:
            raise FileError(path, f"{text[:40]!r} is not a time in seconds.", place)
        return time / per_second

    start, end = seconds(values[0]), seconds(values[1])
    if start is not None and end is None and (length := seconds(row.get("duration"))) is not None:
        end = round(start + length, 9)
    return start, end


def _timed_words(path: Path, row: _JsonObject, place: str) -> list[Turn]:
    """Returns a segment's words. One without a time or a speaker takes them from its neighbour."""
    listed = row.get("words")
    words = [word for word in listed if isinstance(word, dict)] if isinstance(listed, list) else []
    intervals = [_interval(path, word, place) for word in words]
    time = next((start for start, _ in intervals if start is not None), None)
    if time is None:
        return []
    speaker = next(filter(None, map(_speaker, words)), "")
    timed = []
    for word, (start, end) in zip(words, intervals, strict=True):
        start = time if start is None else start
        time = start if end is None else max(start, end)
        speaker = _speaker(word) or speaker
        timed.append(Turn(start, time, speaker, _text(word)))
    return timed


def _turns(path: Path, row: _JsonObject, start: float | None, end: float | None, place: str) -> list[Turn]:
    """Returns a segment as one turn, or as several if it names no speaker and its words name more than one."""
    speaker, text = _speaker(row), _text(row)
    try:
        words = _timed_words(path, row, place)
    except FileError:
        if not (text and speaker) or start is None or end is None:
            raise
        words = []
    runs = [_joined(list(run)) for _, run in groupby(words, lambda word: word.speaker)]
    if len(runs) > 1 and not speaker:
        return runs
    if runs:
        start, end = runs[0].start if start is None else start, runs[-1].end if end is None else end
        speaker, text = speaker or runs[0].speaker, text or _joined(runs).text
    assert start is not None
    return [Turn(start, -limits.SECONDS if end is None else end, speaker, text, words=tuple(words))] if text else []


def _ended(turns: list[Turn]) -> list[Turn]:
    """Gives an end to turns that lack one, as Whisper's do where the sound stops in the middle of a segment."""
    ended = []
    for turn, following in zip(turns, [*turns[1:], None], strict=False):
        if turn.end < turn.start:
            spoken = turn.start + max(1.0, len(turn.text) / 15)  # letters a second, in ordinary speech
            turn = replace(turn, end=following.start if following and following.start > turn.start else spoken)
        ended.append(turn)
    return ended


def _sentences(words: list[Turn]) -> Iterator[Turn]:
    """Joins single words into turns, which end with a sentence, a pause or another speaker."""
    run: list[Turn] = []
    for word in words:
        changes = bool(run and word.speaker) and word.speaker != run[0].speaker
        if run and (changes or word.start - run[-1].end > _PAUSE or run[-1].text.endswith(_SENTENCE_ENDS)):
            yield _joined(run)
            run = []
        run.append(word)
    if run:
        yield _joined(run)


def _joined(words: list[Turn]) -> Turn:
    text = " ".join(word.text for word in words if word.text)
    text = re.sub(r"(?<=[\u3000-\u9fff\uff00-\uffef]) (?=[\u3000-\u9fff\uff00-\uffef])", "", text)  # set unspaced
    return Turn(words[0].start, max(word.end for word in words), words[0].speaker, text, words=tuple(words))


def _speaker(row: _JsonObject) -> str:
    name = row.get("speaker")
    return replace_surrogates(str(name)).strip() if isinstance(name, str | int) else ""


def _text(row: _JsonObject) -> str:
    text = row.get("text", row.get("word"))
    return " ".join(_SPECIAL_TOKEN.sub("", replace_surrogates(text)).split()) if isinstance(text, str) else ""
