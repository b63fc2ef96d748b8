"""Runs a whole search for the command and for scripts, which name the example and the clips and may save a set."""

from collections.abc import Sequence

from cuelens.core.analysis.sampling import freeze_as_set
from cuelens.core.errors import CueLensError
from cuelens.core.estimating.study_clips import listed_entries
from cuelens.core.query.syntax import quote
from cuelens.core.review import steps
from cuelens.core.study import Study
from cuelens.core.text import count_of
from cuelens.core.workers.process import WorkerPool
from cuelens.core.workers.progress import ProgressReporter

from . import searching
from .request import PICTURE_MODEL, SearchReport, SearchRequest, members_of

_MOST_CAUSES = 20


def request_from(
    study: Study,
    text: str,
    *,
    like: str | None,
    movement: bool,
    at: Sequence[float] | None,
    person: int | None,
    top: int,
    per_clip: int | None,
    model: str | None,
) -> SearchRequest:
    """Returns the request that the flags of these names describe. `at` is a time, or a start and an end."""
    if at and like is None:
        raise CueLensError("--at needs --like.")
    if person and not movement:
        raise CueLensError("--person needs --movement.")
    if model and movement:
        raise CueLensError("A search by movement uses no model. Leave out --model.")
    example = None
    if like is not None:
        example = searching.example_named(study, like)._replace(person=person and person - 1)
        if at:
            if len(at) > 2 or at[0] > at[-1]:
                raise CueLensError("--at needs a start and a later end, such as 1.5..4.")
            example = example._replace(span=(at[0], at[-1]))
    request = SearchRequest(text, example, movement, top, per_clip, model or PICTURE_MODEL)
    searching.check_request(request)
    return request


def check_set_name(study: Study, name: str | None, with_weak: bool) -> None:
    """Raises CueLensError if results could not be saved under this name, which must not cost the wait."""
    if name is not None:
        study.check_writable()
        freeze_as_set(study.catalog, name, [], None)
    elif with_weak:
        raise CueLensError("--with-weak needs --save-set.")


def search_where(
    study: Study, request: SearchRequest, where: str, workers: WorkerPool, reporter: ProgressReporter
) -> SearchReport:
    """Searches the clips of a query's questions. Raises CueLensError if none of them could be searched."""
    if not (entries := listed_entries(study, where)):
        raise CueLensError("No question matches, so there is no clip to search." if where else "There is no clip.")
    report = next(filter(None, searching.search(study, request, entries, workers, reporter)))
    for cause in report.causes(_MOST_CAUSES):
        reporter.warn(cause)
    if not report.searched and (report.skipped or report.without_clip):
        raise CueLensError(report.coverage)
    return report


def save_as_set(study: Study, name: str, report: SearchReport, with_weak: bool) -> str:
    """Freezes the results' questions as a set, and returns a sentence on what it holds."""
    kept = [result for result in report.results if with_weak or not result.match.is_weak]
    if report.results and not kept:
        raise CueLensError("No set was saved, because every match is weak. --with-weak takes them anyway.")
    if not (members := members_of(kept)):
        raise CueLensError("No set was saved, because no question is about what was found.")
    with study.transaction():
        change = freeze_as_set(study.catalog, name, members, None)
        steps.commit(study, steps.step_of([change]))
    left_out = len(report.results) - len(kept)
    without = f", without {count_of(left_out, 'weak match', 'weak matches')}" if left_out else ""
    return f"set:{quote(change.name)} has {count_of(len(members), 'question')}{without}."
