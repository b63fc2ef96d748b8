"""Finds the frames and the pictures that a model was given for an answer, so that the user can see what it saw."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from cuelens.core.answer import Answer
from cuelens.core.errors import CueLensError, FileError, never_cancelled
from cuelens.core.media.clip_frames import COUNTED_IN_CUT, ClipFrames
from cuelens.core.media.footage import Footage
from cuelens.core.media.orientation import Picture
from cuelens.core.query.language import select
from cuelens.core.records import Clip
from cuelens.core.study import Study, clips, questions
from cuelens.core.study.answers import AnswerReader
from cuelens.core.study.tries import load_picture

from .pictures import PictureRecipe, decode_picture, encode_picture, frame_index_of, picture_digest, render_pictures
from .setup import MAX_FRAMES

_MAX_SHOWN = 4 * MAX_FRAMES  # an imported run may have seen far more frames than CueLens would give


class GivenPictures(NamedTuple):
    """An answer's pictures and their frames' numbers, in the order in which the model got them."""

    pictures: list[Picture]
    frames: tuple[int, ...]
    note: str  # tells the user how far these are what the model received


def reconstructed_frames(answer: Answer, clip: Clip | None) -> tuple[int, ...] | None:
    """Returns the frames that the run's sampling rule gives for this clip, or None without a rule or a video."""
    view = clip.views[0] if clip and clip.views else None
    if answer.sampling is None or clip is None or view is None or view.path is None:
        return None
    return answer.sampling.of_clip(frame_index_of(view.path, view.rate), view.offset, clip.duration)


def stored_copies(study: Study, answer: Answer) -> list[Picture]:
    """Returns the study's compressed copies of an answer's pictures, if it has them all."""
    digests = answer.fields.get("pictures", ()) if answer.source is None else ()
    copies = [data for digest in digests if (data := load_picture(study, digest))]
    return list(map(decode_picture, copies)) if len(copies) == len(digests) else []


def pictures_given_for(
    study: Study, answer: Answer, clip: Clip | None, cancelled: Callable[[], bool] = never_cancelled
) -> GivenPictures:
    """Returns an answer's pictures, made again from the video and checked against their digests.

    If the video has gone or changed, it returns the study's compressed copies. Raises CueLensError if it has neither.
    """
    fields = answer.fields if answer.source is None else {}
    digests, view = fields.get("pictures"), fields.get("view", 0)
    video = clip.views[view].path if clip and view < len(clip.views) else None
    frames = answer.frames or ()
    rendered: list[Picture] = []
    with suppress(FileError):
        if answer.frames is None:
            frames = reconstructed_frames(answer, clip) or ()
        if clip and video and frames:
            footage = Footage(video, frame_index_of(video, clip.views[view].rate), clip.views[view].offset)
            if digests is None and ClipFrames.of(footage, clip.duration).seem_counted_in_cut(frames):
                raise CueLensError(f"The recorded {COUNTED_IN_CUT}")
            recipe = PictureRecipe(frames[:_MAX_SHOWN], **fields.get("recipe", {}))
            rendered = render_pictures(video, recipe, cancelled)
    if not frames:
        return GivenPictures([], (), "")
    if rendered and digests is None:
        origin = "recorded" if answer.frames else "reconstructed"
        note = f"The {origin} frames, though perhaps not at the size that the model was given."
        return GivenPictures(rendered, frames, note)
    if rendered and digests == list(map(picture_digest, rendered)):
        return GivenPictures(rendered, frames, "Exactly the pictures that the model received.")
    if copies := stored_copies(study, answer):
        return GivenPictures(copies, frames, "Compressed copies: the video no longer gives the same pixels.")
    if rendered:
        return GivenPictures(rendered, frames, "The video no longer gives the pixels that the model received.")
    raise CueLensError("The video cannot be read, so the pictures cannot be shown.")


def save_pictures(study: Study, attempt: Answer, folder: Path) -> str:
    """Writes a try's pictures into a folder as PNG files, and returns the note on how exact they are."""
    clip = questions.load(study.db, [attempt.question])[attempt.question].clip
    pictures, frames, note = pictures_given_for(study, attempt, clips.load(study, clip) if clip else None)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for position, (picture, frame) in enumerate(zip(pictures, frames, strict=False), 1):
            name = f"try-{attempt.attempt}-{position:02}-frame-{frame}.png"
            (folder / name).write_bytes(encode_picture(picture, "PNG"))
    except OSError as error:
        raise FileError.from_os(folder, error) from error
    return note


def frame_rows(study: Study, where: str, run_names: Sequence[str], warn: Callable[[str], None]) -> list[dict[str, Any]]:
    """Returns a row for each answer of these runs, or of all models: the frames that it saw, and how that is known."""
    catalog = study.catalog
    runs = [catalog.find_run(name) for name in run_names] or [run for run in catalog.runs if not run.is_human]
    reader = AnswerReader(study.db, select(catalog, where).tolist())
    entries = []
    for row, answers_by_run in reader.by_question(runs).items():
        stored = reader.questions[row]
        clip = clips.load(study, stored.clip) if stored.clip else None
        for answer in (answer for repeats in answers_by_run.values() for answer in repeats):
            frames, origin = answer.frames, "recorded"
            if frames is None:
                try:
                    frames = reconstructed_frames(answer, clip)
                except FileError as error:
                    warn(str(error))
                origin = "unknown" if frames is None else "reconstructed"
            entries.append(
                {
                    "dataset": stored.question.dataset,
                    "question": stored.question.id,
                    "run": answer.run.name,
                    "origin": origin,
                    "rule": answer.sampling and answer.sampling.rule,
                    "frames": frames,
                }
            )
    return entries
