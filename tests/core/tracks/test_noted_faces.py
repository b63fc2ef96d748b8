"""Tying speakers to the people on whom their estimate saw their faces."""

import pytest

from cuelens.core.records import Clip, Turn, TurnNotes
from cuelens.core.tracks import corrections, read_speech
from cuelens.core.tracks.clip_tracks import load_tracks
from tests.support.estimates import posed, seen, spoken

LEFT, RIGHT = (TurnNotes(True, (x - 0.1, 0.0, x + 0.1, 0.6), 0.5, (640, 480)) for x in (0.3, 0.7))
TURNS = [Turn(0, 1, "A", notes=RIGHT), Turn(1, 2, "B", notes=LEFT), Turn(2.2, 3.8, "C", notes=TurnNotes(True))]


def ties(*files):
    links = load_tracks(Clip(0, "clip", (), files), None).speaker_links
    return {name: links.people[tie.person].label for name, tie in links.ties.items()}


@pytest.fixture
def people(tmp_path):
    return posed(tmp_path / "p.h5", [seen(1), seen(2, across=0.7), seen(3, across=0.5, talks=[(2.2, 3.8)])])


def test_each_speaker_is_whoever_has_their_face_and_one_without_is_not_tied_by_a_pose(tmp_path, people):
    assert ties(people, spoken(tmp_path / "s.vtt", TURNS)) == {"A": "Person 2", "B": "Person 1"}


def test_a_turn_that_is_given_away_does_not_take_its_face_along(tmp_path, people):
    file = spoken(tmp_path / "s.vtt", TURNS)
    file = corrections.reassigned(file, corrections.corrected(TURNS, file)[0], "C")
    assert ties(people, file) == {"B": "Person 1"}


@pytest.mark.parametrize(
    "note", ["hello", "[1]", '{"face": [1, 2]}', '{"moment": "x"}', '{"alternative": 3}', '{"a": 1}']
)
def test_a_remark_that_only_looks_like_notes_is_passed_over(write, note):
    (turn,) = read_speech(write("s.vtt", f"WEBVTT\n\nNOTE Turn: {note}\n\n00:01.000 --> 00:02.000\n<v A>Hi\n"))
    assert (turn, turn.notes) == (Turn(1, 2, "A", "Hi"), TurnNotes())
