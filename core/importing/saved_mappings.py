"""Reads and writes the column mappings that the user has saved, in a file beside the window's settings.

A saved mapping applies, in any study, to a table that no reader knows and that has its columns.
"""

import json
from collections.abc import Mapping
from pathlib import Path

from cuelens.core.errors import CueLensError, FileError
from cuelens.core.folders import atomic_write, settings_file
from cuelens.core.formats.plain.columns import check_mapping
from cuelens.core.json_files import read_json


def load() -> list[dict[str, str]]:
    """Returns the saved mappings, the newest first."""
    path = _path()
    if not path.exists():
        return []
    try:
        mappings = list(read_json(path))
        for mapping in mappings:
            check_mapping(mapping)
    except (ValueError, TypeError, AttributeError, CueLensError) as error:
        raise FileError(path, "these saved mappings are damaged. Mend the file, or delete it.") from error
    return mappings


def save(mapping: Mapping[str, str]) -> None:
    path = _path()
    mappings = [dict(mapping), *(other for other in load() if other != mapping)]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as temporary:
            temporary.write_text(json.dumps(mappings, ensure_ascii=False, indent=2), encoding="utf-8")
    except OSError as error:
        raise FileError.from_os(path, error) from error


def _path() -> Path:
    return settings_file().with_name("mappings.json")
