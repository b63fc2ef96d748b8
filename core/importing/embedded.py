"""Videos that a log holds within itself. They are written out beside the study, since only files can be played."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from cuelens.core.errors import FileError
from cuelens.core.folders import atomic_write
from cuelens.core.formats.contents import Contents, EmbeddedVideo
from cuelens.core.study import Study, clips

FOLDER = "embedded-videos"


def unpack(study: Study, parts: Iterable[Contents]) -> None:
    """Gives each clip whose video was not found the one that a log holds under its name."""
    videos = {named: video for part in parts for named, video in part.embedded.items()}
    for row in clips.names(study) if videos else ():
        for position, view in enumerate(clips.as_imported(study, row).views):
            if view.path is None and view.named in videos:
                clips.set_video(study, row, position, _write(videos[view.named], study.path.parent / FOLDER))


def _write(video: EmbeddedVideo, folder: Path) -> Path:
    path = folder / f"{hashlib.sha256(video.data).hexdigest()[:16]}{video.ending}"
    try:
        folder.mkdir(exist_ok=True)
        with atomic_write(path) as partial:
            partial.write_bytes(video.data)
    except OSError as error:
        raise FileError.from_os(path, error) from error
    return path
