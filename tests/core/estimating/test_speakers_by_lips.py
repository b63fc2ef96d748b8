"""Counting and tying speakers by their lips, where the voices alone do not tell. Both are made up."""

import numpy as np
import pytest

from cuelens.core.estimating.faces.engine import FaceTrack
from cuelens.core.estimating.speech.diarization import diarize
from cuelens.core.estimating.speech.embeddings import unit_vectors
from cuelens.core.estimating.speech.lips import Lips
from cuelens.core.estimating.speech.segments import FRAME_SECONDS, HeardSpeech, SpeechSegment, frames_in

TIMES = np.arange(frames_in(10)) * FRAME_SECONDS
FIRST, SECOND = (0.5, 4.5), (5.5, 9.5)


def during(*spans):
    return np.any([TIMES < 0, *((start <= TIMES) & (end > TIMES) for start, end in spans)], axis=0)


def syllables(seed):
    return np.interp(TIMES, np.arange(80) / 8, np.random.default_rng(seed).random(80))


def speech(difference):
    """Two turns of four segments, whose voices differ by this much. Segments of one voice differ by 0.7."""
    axes = np.eye(11, dtype=np.float32)
    segments = [
        SpeechSegment(0, 0, frames_in(start + n), frames_in(start + n + 1), 1.0, unit_vectors(voice))
        for turn, (start, _) in enumerate((FIRST, SECOND))
        for n in range(4)
        for voice in [axes[0] + difference * axes[1 + turn] + 0.7 * axes[3 + 4 * turn + n]]
    ]
    is_speech = during(FIRST, SECOND).astype(np.float32)
    return HeardSpeech(segments, is_speech, is_speech * syllables(0).astype(np.float32) ** 4, 10.0)


def face(talks=(), seen=((0, 10),), seed=0):
    """With another seed than 0, the lips move out of time with the sound."""
    mouth = np.where(during(*seen), 0.1 * syllables(seed) * during(*talks), np.nan)
    return FaceTrack(TIMES, np.zeros((len(TIMES), 4), np.float32), {"mouth_open": mouth})


def found(heard, *faces):
    turns, tied = diarize(heard, Lips(heard, faces), None)
    return [(turn.speaker[-1], sorted(map(faces.index, tied.get(turn.speaker, ())))) for turn in turns]


def test_like_voices_are_one_speaker_until_two_faces_are_seen_to_take_turns():
    alike = speech(0.3)
    assert found(alike) == [("1", []), ("1", [])]
    assert found(alike, face([SECOND]), face([FIRST])) == [("1", [1]), ("2", [0])]
    assert found(alike, face([FIRST, SECOND]), face()) == [("1", [0]), ("1", [0])]


def test_one_voice_stays_one_speaker_when_a_cut_makes_their_face_look_new():
    before, after = face([FIRST], [(0, 5)]), face([SECOND], [(5, 10)])
    assert found(speech(0), before, after) == [("1", [0, 1]), ("1", [0, 1])]


def test_of_two_faces_that_move_the_speaker_is_the_one_in_time_with_the_sound():
    assert found(speech(0), face([FIRST, SECOND], seed=1), face([FIRST, SECOND]))[0] == ("1", [1])


@pytest.mark.parametrize("faces", [[face()], [face([FIRST, SECOND]), face([FIRST, SECOND])]])
def test_nobody_is_tied_to_a_still_face_or_one_of_two_that_fit_alike(faces):
    assert found(speech(0), *faces) == [("1", []), ("1", [])]


def test_a_face_that_moves_throughout_is_tied_only_if_it_follows_the_syllables():
    heard = speech(0)
    assert found(heard, face([(0, 10)]))[0] == ("1", [0])
    unheard = [diarize(heard, Lips(heard, [face([(0, 10)], seed=seed)]), None) for seed in range(1, 41)]
    assert sum(bool(each.faces) for each in unheard) <= 4
    assert any(each.turns[0].notes.face_in_doubt for each in unheard)
    assert not any(each.faces and each.turns[0].notes.face_in_doubt for each in unheard)


def test_a_face_that_chews_beside_a_sure_speaker_is_not_given_a_voice_from_off_the_screen():
    ties = [found(speech(1.5), face([FIRST]), face([(0, 10)], seed=seed)) for seed in range(1, 21)]
    assert ties.count([("1", [0]), ("2", [])]) >= 18


def test_only_a_count_that_was_a_near_thing_has_an_alternative():
    def alternatives(difference, count=None):
        heard = speech(difference)
        return [turn.notes.alternative for turn in diarize(heard, Lips(heard), count).turns]

    assert alternatives(0) == alternatives(1.5) == alternatives(0.42, 1) == [None, None]
    assert set(alternatives(0.42)) == {"", None}
    assert alternatives(0.49) in (["Speaker 2", None], [None, "Speaker 1"])
