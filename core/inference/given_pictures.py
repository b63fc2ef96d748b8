"""JOINED: say what this file does."""

from collections.abc import Callable
from typing import NamedTuple

from cuelens.core.answer import Answer
from cuelens.core.errors import CueLensError, FileError, never_cancelled
from cuelens.core.media.orientation import Picture
from cuelens.core.records import Clip
from cuelens.core.study import Study
from cuelens.core.study.tries import load_picture

from .pictures import PictureRecipe, decode_picture, frame_index_of, picture_digest, render_pictures
from .setup import MAX_FRAMES


class GivenPictures(NamedTuple):
    pictures: list[Picture]
    frames: tuple[int, ...]
    note: str  # how far they are what the model received


def reconstructed_frames(answer: Answer, clip: Clip | None) -> tuple[int, ...] | None:
    """The frames that the run's sampling rule gives."""
    view = clip.views[0] if clip and clip.views else None
    if answer.sampling is None or clip is None or view is None or view.path is None:
        return None
    return answer.sampling.of_clip(frame_index_of(view.path), view.offset, clip.duration)


def stored_copies(study: Study, answer: Answer) -> list[Picture]:
    """The study's compressed copies of its pictures, if it has them all."""
    digests = answer.fields.get("pictures", ()) if answer.source is None else ()
    copies = [data for digest in digests if (data := load_picture(study, digest))]
    return list(map(decode_picture, copies)) if len(copies) == len(digests) else []


def pictures_given_for(
    study: Study, answer: Answer, clip: Clip | None, cancelled: Callable[[], bool] = never_cancelled
) -> GivenPictures:
    """Made again from the video and checked against their digests, or else the study's compressed copies."""
    own = answer.fields if answer.source is None else {}
    digests, place = own.get("pictures"), own.get("view", 0)
    video = clip.views[place].path if clip and place < len(clip.views) else None
    frames, made = answer.frames or (), None
    try:
        frames = (reconstructed_frames(answer, clip) or ()) if answer.frames is None else frames
        made = (
            render_pictures(video, PictureRecipe(frames[: 4 * MAX_FRAMES], **own.get("recipe", {})), cancelled)
            if video and frames
            else None
        )
    except FileError:
        pass
    if not frames:
        return GivenPictures([], (), "")
    if made and digests is None:
        kind = "recorded" if answer.frames else "reconstructed"
        return GivenPictures(
            made, frames, f"The {kind} frames, though perhaps not at the size that the model was given."
        )
    if made and digests == list(map(picture_digest, made)):
        return GivenPictures(made, frames, "Exactly the pictures that the model received.")
    if copies := stored_copies(study, answer):
        return GivenPictures(copies, frames, "Compressed copies: the video no longer gives the same pixels.")
    if made:
        return GivenPictures(made, frames, "The video no longer gives the pixels that the model received.")
    raise CueLensError("The video cannot be read, so the pictures cannot be shown.")
