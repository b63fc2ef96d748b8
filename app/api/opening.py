"""`cuelens.open`, which opens a study, makes an empty one, or finds the study of a folder."""

import os
from pathlib import Path

from cuelens.core.errors import FileError
from cuelens.core.folders import absolute
from cuelens.core.formats import detect
from cuelens.core.importing import import_files, study_for
from cuelens.core.importing.folder_studies import follow_renamed_folder
from cuelens.core.media.endings import MEDIA_ENDINGS
from cuelens.core.study.study import is_study

from .study import OpenStudy
from .warning import warn


def open(path: str | os.PathLike[str]) -> OpenStudy:
    """Opens a study. A name that does not exist yet makes an empty one.

    A folder, or a file of questions or answers, opens as the same study that the window shows for it, and what is new
    there is imported. That study is kept in your data folder, and nothing is written to the folder that you name.
    """
    target = absolute(Path(path))
    if not target.exists():
        return _create(os.fspath(path))
    if is_study(target):
        follow_renamed_folder(target)
        return OpenStudy(target, create=True)
    study = study_for([target])
    try:
        warnings = import_files(study, [target], reopening=True).warnings
    except FileError as error:
        if not study.exists():
            raise
        warnings = [f"{error} The study is as it was last time."]  # it holds the user's work, so it must open
    for warning in warnings:
        warn(warning)
    return OpenStudy(study)


def demo(to: str | os.PathLike[str] | None = None) -> OpenStudy:
    """Opens your copy of the built-in study. With `to`, it writes a new copy there, with its clips beside it."""
    from cuelens.core.demo import users_demo, write_demo

    return OpenStudy(users_demo() if to is None else write_demo(Path(to)))


def _create(name: str) -> OpenStudy:
    """Makes an empty study, unless the name is plainly that of a folder, a table or a video that is not there."""
    path = absolute(name)
    if name.endswith(("/", os.sep)) or path.suffix.lower() in detect.endings() | MEDIA_ENDINGS:
        raise FileError(name, "there is no such file or folder.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError.from_os(path.parent, error) from error
    return OpenStudy(path, create=True)
