"""Tells what the keys of a JSON object name, where they are data and not the names of columns."""

import re
from collections.abc import Collection

_MEDIA_FILE = re.compile(r".+\.(?:mp4|m4v|mov|mkv|webm|avi|mpe?g|flv|wmv|gif|wav|mp3)", re.I)
_ID = re.compile(r".*[0-9]{3}.*|[0-9]+|(?i:v|vid|video|clip|scene|q|question)[_-]?[0-9].*")
_RANDOM_ID = re.compile(r"(?=.*[a-z][A-Z0-9])(?=.*[A-Z0-9]{2})[\w-]{11,}|(?=.*[0-9])(?=.*[A-Z])[A-Z0-9]{5,}")
_MODEL = re.compile(r"gpt|gemini|gemma|claude|qwen|llava|llama|intern(?:vl|video|lm)|minicpm|mistral|deepseek", re.I)
_RUN = re.compile(rf"{_MODEL.pattern}|[-_][0-9]+b\b|^(?:model|run|seed|fold|epoch|step|checkpoint|ckpt)", re.I)
_MOST_TASKS = 40  # more keys than these are ids, however they are spelt
SPLITS = frozenset({"train", "dev", "val", "valid", "validation", "test"})


def is_model(name: str) -> bool:
    """Returns whether a name has that of a well-known family of models in it."""
    return _MODEL.search(name) is not None


def are_media_files(keys: Collection[str]) -> bool:
    return all(map(_MEDIA_FILE.fullmatch, keys))


def is_video_file(name: str) -> bool:
    return len(name) < 1000 and are_media_files([name]) and not name.lower().endswith((".wav", ".mp3"))


def are_ids(keys: Collection[str]) -> bool:
    """Returns whether these distinct keys are ids, of videos or of questions, and not names of tasks or of models."""
    if len(keys) > _MOST_TASKS or are_media_files(keys):
        return True
    starts = (key[:100] for key in keys)
    ids = [key for key in starts if (_ID.fullmatch(key) or _RANDOM_ID.fullmatch(key)) and not _RUN.search(key)]
    return 2 * len(ids) > len(keys)


def are_numbered(keys: Collection[str]) -> bool:
    """Returns whether keys differ only in their numbers, as item_1, item_2 and item_3 do."""
    return len(keys) > 2 and len({re.sub("[0-9]+", "0", key) for key in keys}) == 1


def are_surely_videos(keys: Collection[str]) -> bool:
    """Returns whether ids above the questions name videos even if their questions repeat, as no 0, 1, 2 of folds do."""
    return are_ids(keys) and (len(keys) > _MOST_TASKS or not all(key.isdecimal() and len(key) < 3 for key in keys))
