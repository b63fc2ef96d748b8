"""Writes cases as one HTML file that holds its own clips and works offline."""

import base64
import hashlib
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from cuelens.core import answer_words
from cuelens.core.cases import CaseSummary, notes_on, score_of
from cuelens.core.errors import CueLensError, FileError
from cuelens.core.export.case_redaction import redact_cases
from cuelens.core.export.extras import try_result, try_title
from cuelens.core.export.limits import check_length
from cuelens.core.export.output import Progress
from cuelens.core.folders import atomic_write
from cuelens.core.locations import without_locations
from cuelens.core.reply_excerpts import ReplyExcerpt
from cuelens.core.text import count_of, format_time, replace_surrogates
from cuelens.resources import FOLDER, load_json

from . import words as page_words
from .excerpts import ExcerptWriter, PageCase
from .video import USUAL_BYTES

MAILABLE = 18_000_000  # bytes; mail adds a third, and many servers stop at 25 MB
_RESOURCES = FOLDER / "page"
_STYLES = ("page.css", "stage.css", "extras.css")
_SCRIPTS = ("blocks.js", "clock.js", "body.js", "timeline.js", "player.js", "cases.js")
# Runs before the cases are read, so that the browser does not lay them all out first.
_OPENING = 'document.documentElement.classList.add("live")'


def write_page(
    summaries: Sequence[CaseSummary],
    out: Path,
    title: str,
    progress: Progress = lambda _: None,
    *,
    names: bool = False,
    video_bytes: float = USUAL_BYTES,
) -> list[str]:
    """Writes the page. Returns warnings: what is missing from it, and that it is large.

    `names` keeps the names of reviewers and raters in it. `video_bytes` is about the most that one video takes.
    """
    if not summaries:
        raise CueLensError("There are no cases to export.")
    check_length(summaries, "page")
    try:
        with atomic_write(out) as partial, partial.open("wb") as file, tempfile.TemporaryFile(dir=out.parent) as blocks:
            cases = ExcerptWriter(blocks, progress, video_bytes).cases(redact_cases(summaries, names))
            progress("Writing the page")
            file.writelines(replace_surrogates(part).encode() for part in _markup(cases, title))
            # The clips come last, so that a browser shows the first case while it reads on.
            blocks.seek(0)
            shutil.copyfileobj(blocks, file)
            file.write(b"</body>\n</html>\n")
            size = file.tell()
    except FileNotFoundError as error:
        raise FileError(out, "there is no such folder.") from error
    except OSError as error:
        raise FileError.from_os(out, error) from error
    return list(_warnings(cases, size))


def _markup(cases: list[PageCase], title: str) -> Iterator[str]:
    """Yields the page's HTML. Its security policy lets only its own script and style run, and reaches no network."""
    style = _colours() + "".join((_RESOURCES / name).read_text(encoding="utf-8") for name in _STYLES)
    script = '"use strict";\n' + "".join((_RESOURCES / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; script-src '{_digest(_OPENING)}' '{_digest(script)}'; style-src '{_digest(style)}'; "
        "media-src blob:; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    trusted = {"style": style, "opening": _OPENING, "script": script, "policy": policy}
    return _template().generate({name: Markup(text) for name, text in trusted.items()}, cases=cases, title=title)


@cache
def _template() -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_RESOURCES),
        autoescape=True,
        finalize=_as_typed,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(words=page_words, plain=answer_words, count_of=count_of, format_time=format_time)
    templates.globals.update(
        Excerpt=ReplyExcerpt, notes_on=notes_on, score_of=score_of, without_locations=without_locations
    )
    templates.globals.update(try_title=try_title, try_result=try_result)
    return templates.get_template("page.html")


def _as_typed(value: object) -> Markup:
    """Escapes a value for the template. It marks zero bytes, which a browser would drop without a trace."""
    return Markup(str(escape(value)).replace("\0", "\ufffd"))


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _colours() -> str:
    """Returns the window's themes as CSS variables. A series becomes classes, such as `runs-2`, that set `--ink`."""
    themes = load_json("themes.json")

    def rules(theme: str) -> str:
        declarations = []
        for name, value in themes[theme].items():
            if isinstance(value, str):
                declarations.append(f":root{{--{name.replace('_', '-')}:{value}}}")
            else:
                declarations += [f".{name}-{number}{{--ink:{colour}}}" for number, colour in enumerate(value)]
        return "".join(declarations)

    return f"{rules('both')}\n{rules('light')}\n@media screen and (prefers-color-scheme: dark){{{rules('dark')}}}\n"


def _warnings(cases: list[PageCase], size: int) -> Iterator[str]:
    affected: dict[str, list[str]] = {}
    for case in cases:
        for problem in dict.fromkeys(case.problems):
            affected.setdefault(problem, []).append(case.summary.question.key)
    for problem, (first, *others) in affected.items():
        questions = f"{first} and {len(others)} more" if others else first
        yield f"{questions}: {problem}"
    if size > MAILABLE:
        yield (
            f"The page takes {size / 1e6:.0f} MB, which is too much for most mail. "
            "Share it as a file, or export fewer cases."
        )
