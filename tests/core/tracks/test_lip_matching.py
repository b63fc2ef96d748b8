"""Telling which person a speaker is by whose lips move."""

from dataclasses import replace

import numpy as np

from cuelens.core.records import Turn
from cuelens.core.tracks.pose import PoseTrack, Sighting
from cuelens.core.tracks.speaker_links import match_by_lips

TURNS = [Turn(0, 3, "Ann"), Turn(3.2, 6, "Bob"), Turn(6.3, 8, "Ann"), Turn(8.2, 12, "Bob")]
ANN, BOB = [(0, 3), (6.3, 8)], [(3.2, 6), (8.2, 12)]


def person(talks=(), seen=((0, 12),), rest=0.02):
    times = np.arange(300) / 25

    def during(spans):
        return np.any([np.zeros(300), *((times >= start) & (times < end) for start, end in spans)], axis=0)

    noise = np.random.default_rng(len(talks)).normal(0, 0.007, 300)
    mouth = rest + noise + during(talks) * 0.06 * (1 + np.sin(2 * np.pi * 3.5 * times))
    times, mouth = times[during(seen)], mouth[during(seen)].astype(np.float32)
    blank = np.zeros((len(times), 1, 4), np.float32)
    return PoseTrack(
        times, blank[..., :3], ["nose"], sighting=Sighting(blank[..., 0], blank[..., :2], blank[:, 0], mouth)
    )


def test_each_speaker_is_the_person_whose_lips_move_in_their_turns():
    assert match_by_lips(TURNS, [person(), person(BOB), person(ANN)]) == {"Ann": 2, "Bob": 1}


def test_speakers_who_are_shown_only_while_they_speak_are_found():
    assert match_by_lips(TURNS, [person(ANN, seen=ANN), person(BOB, seen=BOB)]) == {"Ann": 0, "Bob": 1}


def test_an_interviewer_who_is_never_shown_is_nobody():
    assert match_by_lips(TURNS, [person(BOB)]) == {"Bob": 0}


def test_a_talking_head_is_found_though_the_transcript_goes_on_beyond_the_clip():
    assert match_by_lips([Turn(0, 600, "Ann")], [person([(0, 12)])]) == {"Ann": 0}


def test_a_voice_over_silent_open_or_unseen_mouths_is_nobody():
    for face in (person(), person(rest=0.3), person(rest=np.nan)):
        assert match_by_lips([Turn(0, 12, "Narrator")], [face]) == {}


def test_a_narrator_is_not_someone_who_talks_for_a_moment_under_the_voice():
    assert match_by_lips([Turn(0, 12, "Narrator")], [person(), person([(4, 6)], seen=[(4, 6)])]) == {}


def test_someone_who_chews_throughout_is_no_speaker():
    assert match_by_lips(TURNS, [person([(0, 12)])]) == {}
    assert match_by_lips(TURNS, [person([(0, 12)]), person(ANN)]) == {"Ann": 1}


def test_two_who_fit_alike_give_no_answer():
    assert match_by_lips(TURNS, [person(ANN), person(ANN)]) == {}


def test_people_from_files_and_turns_without_a_speaker_are_passed_over():
    unseen = replace(person(ANN), sighting=None)
    assert match_by_lips(TURNS, [unseen]) == match_by_lips([], [person(ANN)]) == match_by_lips(TURNS, []) == {}
    assert match_by_lips([TURNS[0], Turn(3.2, 12, "")], [unseen, person([(0, 12)])]) == {"Ann": 1}
