"""Lists the measures. To add one, write a module with a `ClipMeasure` or a `QuestionMeasure`, and register it here."""

from cuelens.core.registry import Registry

from . import length
from .protocol import Measure
from .screen_text import measure as screen_text
from .topics import measure as topics

MEASURES = Registry[Measure]("measure")

for _measure in (length.MEASURE, topics.MEASURE, screen_text.MEASURE):
    MEASURES.register(_measure.name, _measure)
