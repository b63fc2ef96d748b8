"""Which writer each kind of export needs. The command and the window both come here."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cuelens.core.cases import CaseSummary, summarise
from cuelens.core.errors import CueLensError, FileError
from cuelens.core.folders import absolute
from cuelens.core.records import Run
from cuelens.core.review.reels import Slide
from cuelens.core.study import Study
from cuelens.core.study.study import ENDING, is_study

from .contents import of_cases
from .limits import Medium, check_length
from .output import Progress

MOVIES, FIGURES, TABLES = (".mp4", ".gif"), (".png", ".svg", ".pdf"), (".csv", ".jsonl")
ENDINGS = (".html", *MOVIES, *FIGURES, *TABLES, ENDING)


@dataclass(frozen=True)
class ExportRequest:
    slides: Sequence[Slide]
    out: Path
    form: str = ""  # "questions" or "chat"; else the ending decides
    title: str = ""
    runs: Sequence[Run] = ()
    frames: int | Sequence[float] | None = None
    highlights: Sequence[str] = ()
    names: bool = False  # whether a page, a movie or a figure names reviewers and raters
    whole_clips: bool = False  # whether a part or a chat file keeps what is outside the questions' intervals

    @property
    def ending(self) -> str:
        return "" if self.form else self.out.suffix.lower()

    @property
    def medium(self) -> Medium | None:
        """None for the exports that hold data, and show no cases."""
        if self.ending in MOVIES:
            return "movie"
        return "figure" if self.ending in FIGURES else "page" if self.ending == ".html" else None


def check(study: Study, order: ExportRequest) -> None:
    try:
        _check(study, order, absolute(order.out))
    except OSError as error:
        raise FileError.from_os(order.out, error) from error


def _check_ending(order: ExportRequest) -> None:
    if not order.form and order.ending not in ENDINGS:
        raise FileError(order.out, f"its ending must say what to write. Use one of: {', '.join(ENDINGS)}.")


def _check(study: Study, order: ExportRequest, out: Path) -> None:
    _check_ending(order)
    if order.form == "chat" and out.suffix.lower() != ".jsonl":
        raise FileError(order.out, "chat is written as JSON Lines. End its name in .jsonl.")
    if out.is_dir():
        raise FileError(order.out, "this is a folder. Give a file's name.")
    own = "SELECT path FROM sources WHERE format != 'CueLens reviews' UNION SELECT path FROM views WHERE path NOT NULL"
    kept = [
        study.path,
        *(study.real_path(path) for (path,) in study.db.execute(f"{own} UNION SELECT path FROM tracks")),
    ]
    if out in kept or out.resolve() in kept:
        raise FileError(
            order.out, "the study is made from this file, so it is never written over. Choose another name."
        )
    if out.exists() and is_study(out):
        raise FileError(order.out, "this study exists already, and may hold reviews. Choose another name.")
    if not any(slide.target.key in study.catalog.rows_by_key for slide in order.slides):
        raise CueLensError("No question matches, so there is nothing to export.")
    if order.runs and not order.medium:
        raise CueLensError(
            "--run chooses the runs that a page, a movie or a figure shows. Other exports have them all."
        )
    if order.names and not order.medium:
        raise CueLensError("--names is for pages, movies and figures. Parts and tables always have the names.")
    if order.whole_clips and not (order.ending == ENDING or order.form == "chat"):
        raise CueLensError("--whole-clips is for parts (.cuelens) and for --as chat.")
    if (order.frames is not None or order.highlights) and order.ending not in FIGURES:
        raise CueLensError("--frames and --highlight are for figures: .png, .svg or .pdf.")


def describe(study: Study, order: ExportRequest, progress: Progress = lambda _: None) -> list[str]:
    """Returns, in sentences, what the export would hold and leave out. It refuses a case that is too long."""
    from . import contents

    _check_ending(order)
    rows = _rows(study, order)
    if order.medium:
        cases = cases_of(study, order)
        check_length(cases, order.medium)
        return of_cases(cases, order.medium, order.names)
    if order.form == "questions":
        return contents.of_questions(study, rows)
    if order.form == "chat":
        return contents.of_chat(study, rows, order.whole_clips, progress)
    if order.ending == ENDING:
        return contents.of_part(study, rows, order.whole_clips, progress)
    return contents.of_table(study, rows)


def export(study: Study, order: ExportRequest, progress: Progress = lambda _: None) -> list[str]:
    """Returns warnings. Movies and figures need Qt to have been started."""
    check(study, order)
    try:
        order.out.parent.mkdir(parents=True, exist_ok=True)
        return _write(study, order, progress)
    except OSError as error:
        raise FileError.from_os(order.out, error) from error


def cases_of(study: Study, order: ExportRequest) -> list[CaseSummary]:
    return summarise(study, order.slides, order.runs)


def _rows(study: Study, order: ExportRequest) -> list[int]:
    known = study.catalog.rows_by_key
    return sorted({known[slide.target.key] for slide in order.slides if slide.target.key in known})


def _write(study: Study, order: ExportRequest, progress: Progress) -> list[str]:
    out, rows = order.out, _rows(study, order)
    if order.form == "questions":
        from .cleaned import write_questions

        return write_questions(study, rows, out, progress)
    if order.form == "chat":
        from .chat import write_chat

        return write_chat(study, rows, out, progress, whole_clips=order.whole_clips)
    if order.ending in TABLES:
        from .table import write_table

        return write_table(study, rows, out, progress)
    if order.ending == ENDING:
        from .part import write_part

        return write_part(study, rows, out, progress, whole_clips=order.whole_clips)
    if order.ending in MOVIES:
        from cuelens.widgets.render.movie import write_movie

        return write_movie(cases_of(study, order), out, progress, names=order.names)
    if order.ending in FIGURES:
        from cuelens.widgets.render.figure import write_figure

        return write_figure(
            cases_of(study, order), out, progress, frames=order.frames, highlights=order.highlights, names=order.names
        )
    from .page.writing import write_page

    return write_page(cases_of(study, order), out, order.title or study.path.stem, progress, names=order.names)
