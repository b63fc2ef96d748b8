"""Steps that a study could not take yet, kept in the user's data folder until it can."""

import json
from collections.abc import Sequence
from pathlib import Path

from ..folders import data_folder, replacing
from ..study.edits import Change, Target
from ..study.questions import digest
from .steps import Step


def keep(study: Path, pending: Sequence[Step]) -> bool:
    """Says whether they are safe from a crash. They are not if that disk is full too."""
    path = _file_of(study)
    try:
        if not pending:
            path.unlink(missing_ok=True)
            return True
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            partial.write_text(json.dumps({"study": str(study), "steps": pending}), encoding="utf-8")
    except OSError:
        return not pending
    return True


def kept(study: Path) -> list[Step]:
    try:
        found = json.loads(_file_of(study).read_text(encoding="utf-8"))["steps"]
    except (OSError, ValueError):
        return []
    return [
        Step(author, time, [Change(action, Target(*target), *rest) for action, target, *rest in changes], *more)
        for author, time, changes, *more in found
    ]


def _file_of(study: Path) -> Path:
    return data_folder() / "pending" / f"{study.stem}-{digest(str(study))}.json"
