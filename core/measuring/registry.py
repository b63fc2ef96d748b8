"""Lists the measures. To add one, write a module with a `ClipMeasure` or a `QuestionMeasure`, and register it here."""

from cuelens.core.registry import Registry

from . import faces, frame_times, hands, length, people, picture, signals, sound, speech, voice
from .protocol import Measure
from .screen_text import measure as screen_text
from .topics import measure as topics

MEASURES = Registry[Measure]("measure")

for _module in (length, picture, sound, people, hands, faces, speech, voice, signals, frame_times, topics, screen_text):
    MEASURES.register(_module.MEASURE.name, _module.MEASURE)
