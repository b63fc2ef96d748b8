"""`add_track`, by which a script puts its own signals and spans, or any track file, on a clip's timeline."""

from collections.abc import Callable
from functools import wraps
from inspect import getmembers, isfunction, signature
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from cuelens.core.query.track_fields import may_use_fields
from cuelens.core.study import Study
from cuelens.core.text import count_of
from cuelens.core.workers.progress import ProgressReporter

from .progress import reporting
from .warning import warn

if TYPE_CHECKING:
    from cuelens.core.clips.naming import ClipName

_Methods = TypeVar("_Methods", bound=type[Study])


class TrackMethods(Study):
    """The methods of `OpenStudy` that add tracks."""

    def add_track(
        self,
        clip: "ClipName | None",
        table: Any,
        *,
        name: str | None = None,
        person: str | int | None = None,
        run: str | None = None,
        rate: float | None = None,
        time_unit: str | None = None,
    ) -> None:
        """Puts signals or spans on a clip's timeline, and measures them for findings.

        `clip` is a clip's name, its video, or one of its questions' ids or dicts. With None, the table's column `clip`
        or `video` says whose each row is. What is given for a question and a run holds for that question only.

        `table` is a DataFrame, a list of dicts or a dict of columns, with `time` or `frame` and columns of numbers, or
        with `start`, `end` and `label`. It may also be an array with a value or a label for each frame, a pair of
        times and values, or a list of `Signal`s, `Span`s or (start, end, label). The study keeps a copy, which replaces
        what was added under the same names before. A path instead attaches that file, which may be any kind of track.

        `name` names a table's only signal or tier. `person` and `run` say whose it all is. `rate` gives the frames
        a second if they are not the video's, and `time_unit` is for times that are not in seconds.

        Raises CueLensError, and changes nothing, if the table cannot be used.
        """
        from cuelens.core.clips import adding
        from cuelens.core.measuring.job import measure_signals

        given = {"name": name, "person": person, "run": run, "time_unit": time_unit}
        settings: dict[str, Any] = {key: str(value) for key, value in given.items() if value is not None}
        settings |= {} if rate is None else {"rate": adding.checked_rate(rate)}
        self.refresh()
        if isinstance(table, str | PathLike):
            added = adding.attach_file(self, clip, Path(table), settings)
        else:
            added = adding.add_table(self, clip, table, settings)
        if guessed := [track for track in added.values() if not track.is_aligned]:
            where = count_of(len(guessed), "clip")
            warn(f"The track's offset or rate is a guess for {where}. Confirm or correct it in the window's Tracks.")
        measure_signals(self, ProgressReporter(warn=warn), list(added))


def measuring_signals_first(methods: _Methods) -> _Methods:
    """Makes each method that takes a query bring the fields of signals and spans up to date, if it may use them.

    An import, an undo, a rename or an edit in the window blanks those, and a query would then miss their questions.
    """

    def wrapped(method: Callable[..., Any], gives_fields: bool) -> Callable[..., Any]:
        @wraps(method)
        def call(study: Study, /, *arguments: Any, **keywords: Any) -> Any:
            if (gives_fields or may_use_fields([*arguments, *keywords.values()])) and not study.db.in_transaction:
                from cuelens.core.measuring.job import measure_signals

                with reporting() as reporter:
                    measure_signals(study, reporter)
            return method(study, *arguments, **keywords)

        return call

    for name, method in getmembers(methods, isfunction):
        if not name.startswith("_") and "where" in signature(method).parameters:
            setattr(methods, name, wrapped(method, name in ("questions", "to_pandas")))
    return methods
