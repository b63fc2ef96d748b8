"""Measures how long a clip is. The share of it that a question's interval covers follows from that."""

from cuelens.core.study.measurements import INTERVAL_SHARE, LENGTH

from .protocol import ClipMeasure, MeasuredField, MeasureTools, Values, Work
from .subject import ClipSubject


def _measure(subject: ClipSubject, _: MeasureTools) -> Work[Values]:
    yield 0.0
    return {} if subject.is_still else {LENGTH: round(subject.span[1], 2)}


MEASURE = ClipMeasure(
    name="length",
    title="Length",
    fields=(
        MeasuredField(LENGTH, "Length", "s", "How long the clip is, in seconds."),
        MeasuredField(
            INTERVAL_SHARE, "Interval's share", "", "The share of the clip that the question's interval covers."
        ),
    ),
    measure=_measure,
)
