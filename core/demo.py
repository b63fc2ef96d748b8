"""Makes copies of the demo study. The one that ships with CueLens is never opened itself.

Its recorded evidence ships beside it as text, a row to a line, and goes into each copy as a colleague's would.
"""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from cuelens.resources import FOLDER

from .errors import FileError
from .folders import absolute, atomic_write, data_folder
from .study import Study, evidence_rows
from .study.study import rebase_paths

_DEMO = FOLDER / "demo"
RECORDED_EVIDENCE = _DEMO / "evidence.jsonl"


def write_demo(path: Path | str) -> Path:
    """Writes a copy at `path`, with its clips in a folder beside it. Returns its absolute path."""
    target = absolute(path)
    if target.exists():
        raise FileError(path, "this exists already. Choose another name, or remove it first.")
    files = target.with_name(f"{target.stem}-files")
    try:
        for folder in ("clips", "demo-estimates"):
            (files / folder).mkdir(parents=True, exist_ok=True)
            for file in (_DEMO / folder).iterdir():
                shutil.copyfile(file, files / folder / file.name)
        shutil.copyfile(_DEMO / "questions.csv", files / "questions.csv")
        # Opening may upgrade the study, which leaves a backup beside it. So that is done in a scratch folder.
        with TemporaryDirectory() as scratch, atomic_write(target) as partial:
            copy = shutil.copyfile(_DEMO / "demo.cuelens", Path(scratch) / "demo.cuelens")
            with Study(copy) as study, study.transaction():
                rebase_paths(study.db, files, target.parent)
                for dataset, question, *row in map(json.loads, RECORDED_EVIDENCE.read_bytes().splitlines()):
                    evidence_rows.adopt(study.db, dataset, question, evidence_rows.EvidenceRow(*row))
            shutil.copyfile(copy, partial)
    except OSError as error:
        raise FileError.from_os(path, error) from error
    return target


def users_demo() -> Path:
    """Returns the path of the user's own copy, which keeps what they add to it. The first call makes it."""
    path = users_demo_path()
    return path if path.exists() else write_demo(path)


def users_demo_path() -> Path:
    return absolute(data_folder() / "demo" / "demo.cuelens")
