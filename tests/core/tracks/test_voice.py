"""How an estimated voice is shared out among a clip's speakers."""

from dataclasses import replace

import numpy as np
import pytest

from cuelens.core.clips.shifting import load_with_margin, within
from cuelens.core.records import Clip, TrackFile, Turn
from cuelens.core.tracks import corrections, write_signals
from cuelens.core.tracks.clip_tracks import load_tracks
from cuelens.core.tracks.estimates import EstimateLabel
from cuelens.core.tracks.guesses import guess_signals, guess_spans
from cuelens.core.tracks.kinds.lip_sync import SoundDelay, SyncDoubt
from cuelens.core.tracks.kinds.voice import Voice
from cuelens.core.tracks.readers.by_ending import write_speech
from cuelens.core.tracks.track import CutRequest
from tests.support.voices import frames_of, voiced

TALK = frames_of((0.0, 1.0, 100), (1.5, 2.0, 100), (2.5, 4.0, 200))
TURNS = [Turn(0.0, 2.0, "Ana"), Turn(2.5, 4.0, "Bo")]


@pytest.fixture
def files(tmp_path):
    def write(turns=TURNS, frames=TALK):
        write_speech(tmp_path / "a.vtt", turns, None, "a")
        return voiced(tmp_path / "a.h5", frames), TrackFile("speech", tmp_path / "a.vtt")

    return write


def voice_of(*files):
    (voice,) = load_tracks(Clip(0, "a", (), files), None).of_kind(Voice)
    return voice


def pitches(voice):
    return {each.person: set(each.values[np.isfinite(each.values)]) for each in voice.signals if each.name == "pitch"}


def test_each_speaker_has_their_own_pitch_rate_and_pauses(files):
    voice = voice_of(*files())
    assert pitches(voice) == {"Ana": {100}, "Bo": {200}}
    assert [each.pauses for each in voice.voices] == [[pytest.approx((1.0, 1.5), abs=0.02)], []]
    rates = [np.nanmedian(each.values) for each in voice.signals if each.name == "speaking_rate"]
    assert rates == pytest.approx([4.7, 4.7], abs=0.3)
    assert voice.summaries(0, 2.2) == [
        "Ana: pitch 100 Hz (mostly 100 to 100), loudness -20 dB, 4.7 syllables a second, 1 pause of 0.5 s"
    ]


def test_the_voices_follow_a_reviewers_corrections(files):
    file, speech = files()
    turns = load_tracks(Clip(0, "a", (), (speech,)), None).turns
    assert pitches(voice_of(file, corrections.renamed(speech, turns, "Bo", "Cy", False))) == {"Ana": {100}, "Cy": {200}}
    assert pitches(voice_of(file, corrections.reassigned(speech, turns[1], "Ana"))) == {"Ana": {100, 200}}
    assert pitches(voice_of(file, corrections.deleted(speech, turns[1]))) == {"Ana": {100}, "": {200}}
    assert pitches(voice_of(file, replace(speech, verified=False))) == {"": {100, 200}}


def test_nobody_has_the_pitch_of_overlapped_speech(files):
    frames = frames_of((0.0, 1.0, 100), (1.0, 2.0, 150), (2.0, 4.0, 200))
    assert pitches(voice_of(*files([Turn(0, 2, "Ana"), Turn(1, 4, "Bo")], frames))) == {"Ana": {100}, "Bo": {200}}
    unmarked = frames._replace(is_overlapped=frames.pitch == 150)
    assert pitches(voice_of(*files([Turn(0, 2, "Ana"), Turn(2, 4, "Bo")], unmarked))) == {"Ana": {100}, "Bo": {200}}
    assert pitches(voice_of(files(frames=unmarked)[0])) == {"": {100, 200}}


def test_a_gap_in_which_another_speaks_is_no_pause(files):
    voice = voice_of(*files([Turn(0, 1, "Ana"), Turn(1.5, 2, "Bo"), Turn(2.5, 4, "Ana")]))
    assert not voice.lanes()


def test_a_guess_about_two_speakers_together_is_given_to_neither(files, tmp_path):
    times, (file, speech) = TALK.times[::4], files()
    probabilities = np.where(times[:, None] < 1, [0.9, 0.1], [0.2, 0.8])
    guesses = guess_signals("net", ["calm", "angry"], times, probabilities)
    write_signals(file.path, [*guesses, TALK.as_signal()], EstimateLabel("net", by="voice"))
    spans = guess_spans(voice_of(file, speech).signals)
    assert [(span.person, span.label) for span in spans] == [("Ana", "calm"), ("", "angry")]


def test_a_window_has_only_the_voices_that_are_heard_in_it(files):
    clip = Clip(0, "a", (), tuple(replace(file, offset=-2.4) for file in files()), duration=1.5)
    (voice,) = within(load_with_margin(clip, None), 1.5).of_kind(Voice)
    assert pitches(voice) == {"Bo": {200}}
    assert voice.signals[0].times[0] == pytest.approx(0.1, abs=0.02)


def test_a_part_has_only_its_stretches_and_no_pause_between_them(files, tmp_path):
    voice, label = voice_of(files()[0]), EstimateLabel("an-ear", by="voice")
    request = CutRequest(tmp_path / "cut.h5", [(0, 0.9), (3, 4)], Clip(0, "a", ()), None, label, [], [], None)
    cut = voice_of(TrackFile("voice", voice.write_cut(request).path))
    assert len(cut.frames.times) == pytest.approx(1.9 / 0.016, abs=2) and not cut.lanes()


def test_other_signals_are_refused_as_a_voice_or_a_lip_sync(files, tmp_path):
    write_signals(tmp_path / "b.h5", voice_of(files()[0]).signals)
    for kind in ("voice", "sync"):
        tracks = load_tracks(Clip(0, "a", (), (TrackFile(kind, tmp_path / "b.h5"),)), None)
        assert "it is no estimate of" in tracks.problems[kind]


@pytest.mark.parametrize(
    ("delay", "words"),
    [
        (SoundDelay(0, 3, 200), "The sound comes 200 ms after the lips (+200 ms)."),
        (SoundDelay(0, 3, -200), "The sound comes 200 ms before the lips (-200 ms)."),
        (SoundDelay(0, 3, 200, SyncDoubt.WEAK_MATCH), "is in doubt: the lips fit the sound best at +200 ms"),
        (SoundDelay(0, 0, None, SyncDoubt.NO_SOUND), "cannot be told, since the video has no sound."),
    ],
)
def test_the_offset_is_worded_with_its_direction_or_its_doubt(tmp_path, delay, words):
    delay.write(tmp_path / "a.h5", EstimateLabel("an-eye", by="sync"))
    file = TrackFile("sync", tmp_path / "a.h5")
    assert words in load_tracks(Clip(0, "a", (), (file,)), None).describe_estimate(file)[1]
