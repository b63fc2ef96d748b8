"""Lists the files under a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

from cuelens.core.errors import FileError

MOST_LEVELS = 100


def walk(folder: Path, too_deep: list[Path] | None = None) -> Iterator[Path]:
    """Yields every file below a folder, in a fixed order. Hidden ones are left out and links are followed once.

    A folder with more levels than the limit is refused, or if `too_deep` is given, noted there and read to the limit.
    """
    visited = {folder.resolve()}
    for parent, folders, names in os.walk(folder, followlinks=True):
        below = Path(parent).parts[len(folder.parts) :]
        kept = []
        for name in sorted(folders):
            real = Path(parent, name).resolve()
            if not name.startswith((".", "__MACOSX")) and real not in visited:
                visited.add(real)
                kept.append(name)
        if kept and len(below) >= MOST_LEVELS:
            if too_deep is None:
                cause = f"its folders are nested more than {MOST_LEVELS} deep, which is the limit."
                raise FileError(folder / below[0], f"{cause} Move it away, or name the files to import.")
            too_deep.append(folder / below[0])
            kept = []
        folders[:] = kept
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$")))
