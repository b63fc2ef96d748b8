"""Column mappings that the user has saved. One applies to any table that no reader knows and that has its columns."""

import json
from collections.abc import Mapping
from pathlib import Path

from cuelens.core.errors import CueLensError, FileError
from cuelens.core.folders import atomic_write, settings_file
from cuelens.core.formats.plain.columns import check_mapping
from cuelens.core.text_files import read_text


def saved() -> list[dict[str, str]]:
    """Newest first."""
    path = _file()
    if not path.exists():
        return []
    try:
        found = json.loads(read_text(path))
        for mapping in found:
            check_mapping(mapping)
    except (ValueError, TypeError, AttributeError, RecursionError, CueLensError) as error:
        raise FileError(path, "these saved mappings are damaged. Mend the file, or delete it.") from error
    return list(found)


def save(mapping: Mapping[str, str]) -> None:
    path = _file()
    kept = [dict(mapping), *(other for other in saved() if other != mapping)]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as partial:
            partial.write_text(json.dumps(kept, ensure_ascii=False, indent=2), encoding="utf-8")
    except OSError as error:
        raise FileError.from_os(path, error) from error


def _file() -> Path:
    return settings_file().with_name("mappings.json")
