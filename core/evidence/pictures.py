"""Makes again the exact pictures that a pass gave the model, so that the user can see what is behind a mark."""

from collections.abc import Callable
from pathlib import Path

from cuelens.core.errors import CueLensError, FileError, never_cancelled
from cuelens.core.inference.pictures import encode_picture, picture_digest
from cuelens.core.media.orientation import Picture
from cuelens.core.study import Study

from .masking import pass_pictures, pass_prompt
from .records import Evidence
from .stored import AnswerContext


def pictures_of_pass(
    study: Study, evidence: Evidence, number: int, cancelled: Callable[[], bool] = never_cancelled
) -> list[Picture]:
    """Returns the pictures of the pass that a mark's number names. Raises CueLensError unless they are exact."""
    made, clip, view = evidence.passes[number], AnswerContext.read(study, evidence.original).clip, evidence.setup.view
    video = clip.views[view].path if clip and view < len(clip.views) else None
    pictures = pass_pictures(video, made.inputs, cancelled)
    if tuple(map(picture_digest, pictures)) != made.reply.pictures:
        raise CueLensError("The video no longer gives the pixels that the model received. Measure the evidence again.")
    return pictures


def save_passes(study: Study, evidence: Evidence, folder: Path) -> None:
    """Writes each pass's pictures into a folder as PNG files, and its prompt as a text file."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for number, made in enumerate(evidence.passes):
            stem = f"{evidence.kind}-{number:02}-{made.role}"
            (folder / f"{stem}.txt").write_text(pass_prompt(evidence.prompt, made.inputs), "utf-8", "replace")
            for position, picture in enumerate(pictures_of_pass(study, evidence, number), 1):
                (folder / f"{stem}-{position:02}.png").write_bytes(encode_picture(picture, "PNG"))
    except OSError as error:
        raise FileError.from_os(folder, error) from error
