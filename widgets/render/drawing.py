"""Draws the exports that need Qt. Callers hand `draw` to `core.export.exporting.export`, since core has no Qt."""

from collections.abc import Sequence

from cuelens.core.cases import CaseSummary
from cuelens.core.export.exporting import ExportRequest
from cuelens.core.export.output import Progress


def draw(request: ExportRequest, cases: Sequence[CaseSummary], progress: Progress) -> list[str]:
    """Writes a movie or a figure, and returns warnings. It needs a QApplication but no display."""
    if request.medium == "movie":
        from .movie import write_movie

        return write_movie(cases, request.out, progress, names=request.names)
    from .figure import write_figure

    return write_figure(
        cases, request.out, progress, frames=request.frames, highlights=request.highlights, names=request.names
    )
