"""Measures from a clip's estimated voice how its speech sounds, and takes over the offset between lips and sound."""

import math

from cuelens.core.tracks.kinds.lip_sync import LipSync
from cuelens.core.tracks.kinds.voice import Voice

from .protocol import ClipMeasure, MeasuredField, MeasureTools, Values, Work
from .subject import ClipSubject


def _measure(subject: ClipSubject, _: MeasureTools) -> Work[Values]:
    yield 0.0
    tracks, syncs = subject.finished_tracks(Voice), subject.finished_tracks(LipSync)
    values = {"clip_sound_delay": syncs[-1].delay.sure_milliseconds if syncs else None}
    speakers = [figures for track in tracks[-1:] for voice in track.voices if (figures := voice.figures(*subject.span))]
    if not speakers:
        return values
    # Two speakers' pitches together would be nobody's, and their difference would pass for a lively voice.
    main = max(speakers, key=lambda figures: figures.seconds)
    pauses = [end - start for figures in speakers for start, end in figures.pauses]
    return {
        **values,
        "clip_pitch": main.pitch and round(main.pitch),
        "clip_pitch_range": main.pitch_range and round(12 * math.log2(main.pitch_range[1] / main.pitch_range[0]), 1),
        "clip_speaking_rate": main.rate and round(main.rate, 1),
        "clip_pausing": round(sum(pauses) / (sum(pauses) + sum(figures.seconds for figures in speakers)), 2),
    }


MEASURE = ClipMeasure(
    name="voice",
    title="Voice",
    fields=(
        MeasuredField("clip_pitch", "Pitch", "Hz", "The median pitch of whoever speaks most."),
        MeasuredField("clip_pitch_range", "Pitch range", "semitones", "How far that speaker's pitch rises and falls."),
        MeasuredField("clip_speaking_rate", "Speaking rate", "a second", "That speaker's syllables, without pauses."),
        MeasuredField("clip_pausing", "Pausing", "", "The share of the speakers' time that is pauses."),
        MeasuredField("clip_sound_delay", "Sound's delay", "ms", "By how much the sound comes after the lips."),
    ),
    measure=_measure,
    uses_tracks=True,
)
