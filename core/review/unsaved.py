"""Reads and writes the files that hold a window's unsaved work, and tells which study each belongs to.

The files are in the user's data folder, and hold pending steps or the draft of a note. Copies of a study share its uid,
so a file also records the study's path and inode.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from uuid import uuid4

from cuelens.core import renames
from cuelens.core.folders import atomic_write, data_folder
from cuelens.core.records import EditTarget
from cuelens.core.study import Study, edits, paths
from cuelens.core.user import current_user


def new_file(study: Study, kind: str) -> Path:
    """Returns a name that no other window has. `kind` is the folder: "pending" or "drafts"."""
    return data_folder() / kind / f"{study.path.stem[:60]}-{uuid4().hex[:16]}.json"


def identity_of(study: Study) -> dict[str, Any]:
    """Returns what `write` needs to record whose work a file holds."""
    newest = edits.newest_uid(study.db, current_user())
    return {"study": str(study.path), "uid": study.uid, "file": renames.file_id(study.path), "edit": newest}


def write(path: Path, identity: Mapping[str, Any], work: Mapping[str, Any]) -> None:
    with atomic_write(path) as partial:
        partial.write_text(json.dumps({**identity, **work}), encoding="utf-8")


def read(path: Path) -> dict[str, Any]:
    """Returns what `write` wrote, or nothing for a file that is gone or damaged."""
    try:
        return dict(json.loads(path.read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError):
        return {}


def files_for(study: Study, kind: str) -> tuple[list[Path], list[Path]]:
    """Returns the files that are this study's, and those that may be either its own or another's."""
    sure, doubtful = [], []
    for path in sorted((data_folder() / kind).glob("[!.]*.json")):
        saved = read(path)
        if "uid" in saved:
            is_ours = _is_same_study(study, saved)
        else:
            is_ours = "steps" in saved and _fits_by_contents(study, Path(saved["study"]), saved["steps"])
        if is_ours is None:
            doubtful.append(path)
        elif is_ours:
            sure.append(path)
    return sure, doubtful


def _is_same_study(study: Study, saved: Mapping[str, Any]) -> bool | None:
    """Returns whether a file of unsaved work is this study's, or None if that cannot be told.

    A copy stands for the study only once the study itself is gone, as after a move to another disk.
    """
    old, file_id = Path(saved["study"]), tuple(saved["file"])
    if saved["uid"] != study.uid:
        return False
    if file_id == renames.file_id(study.path):
        return True
    if renames.find_renamed(file_id, {old.parent, study.path.parent}):
        return False
    if old == study.path:
        return True
    if renames.file_id(old) or (saved["edit"] and not edits.exists(study.db, saved["edit"])):
        return False
    return True if old.parent.is_dir() else None  # else its disk may only be away


def _fits_by_contents(study: Study, old: Path, steps: list[Any]) -> bool | None:
    """Does the same for a file that names its study by path alone. A renamed study is told by its contents."""
    if old == study.path:
        return True
    targets = {EditTarget(*change[1]) for step in steps for change in step[2]}
    targets -= {EditTarget(*change[1]) for step in steps for change in step[2] if change[2] == "added"}
    if renames.file_id(old) or not paths.has_targets(study.path, targets):
        return False
    is_near = old.parent == study.path.parent or old.name == study.path.name
    others = {*old.parent.glob(f"*{old.suffix}"), *study.path.parent.glob(f"*{old.suffix}")} - {study.path}
    has_rival = any(paths.has_targets(other, targets) for other in others)
    if has_rival and not is_near:
        return False
    return True if is_near and not has_rival and any(target.question for target in targets) else None
