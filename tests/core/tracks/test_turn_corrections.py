"""Adding, splitting, deleting and retyping turns, in files that make it hard to say which turn is meant."""

from dataclasses import replace

from cuelens.core.records import Clip, TrackFile, Turn
from cuelens.core.tracks import corrections
from cuelens.core.tracks.clip_tracks import load_tracks
from cuelens.core.tracks.turns import turns_within, words_around

CUE = "00:00:01.000 --> 00:00:03.000\n"


def turns_of(*files):
    return load_tracks(Clip(0, "clip", (), files), None).turns


def test_of_two_cues_with_the_same_times_only_the_chosen_is_changed(write):
    file = TrackFile("speech", write("s.vtt", f"WEBVTT\n\n{CUE}One\n\n{CUE}Two\n"))
    one, two = turns_of(file)
    assert [turn.text for turn in turns_of(corrections.retyped(file, two, " Too\n"))] == ["One", "Too"]
    assert [turn.text for turn in turns_of(corrections.deleted(file, one))] == ["Two"]


def test_a_turn_that_is_added_over_another_of_a_slid_and_renamed_file_leaves_that_alone(write):
    file = TrackFile("speech", write("s.vtt", f"WEBVTT\n\n{CUE}<v A>One\n"), 5.0, settings={"names": {"A": "Ann"}})
    (turn,) = turns_of(file)
    file = corrections.added(file, [turn], replace(turn, text="Again"))
    file = corrections.added(file, turns_of(file), Turn(1, 2, "Ann", "Before the file starts"))
    file = corrections.renamed(file, turns_of(file), "Ann", "Bo", joins=False)
    assert set(turns_of(file)) == {
        Turn(1, 2, "Bo", "Before the file starts"),
        Turn(6, 8, "Bo", "One"),
        Turn(6, 8, "Bo", "Again"),
    }


def test_retyping_does_not_bring_out_a_copy_of_the_transcript(write):
    vtt = TrackFile("speech", write("s.vtt", f"WEBVTT\n\n{CUE}Wrong words\n"))
    srt = TrackFile("speech", write("s.srt", f"1\n{CUE}Wrong words\n"))
    (turn,) = turns_of(vtt, srt)
    assert [turn.text for turn in turns_of(corrections.retyped(vtt, turn, "Right ones"), srt)] == ["Right ones"]


def test_words_are_divided_by_their_times_or_else_evenly():
    words = (Turn(0, 3, "", "Well,"), Turn(3, 3.5, "", "I"), Turn(3.5, 4, "", "agree"))
    assert words_around(Turn(0, 4, "", "Well, I agree", words=words), 3.1) == ("Well,", "I agree")
    assert words_around(Turn(0, 4, "", "one two six ten"), 3.1) == ("one two six", "ten")


def test_words_whose_speaker_is_unclear_stay_marked_wherever_their_turn_is_cut():
    turn = Turn(0, 4, "Ana", "one [speaker unclear: two six] ten")
    assert {words_around(turn, time / 10) for time in range(3, 37)} == {
        ("one", "[speaker unclear: two six] ten"),
        ("one [speaker unclear: two]", "[speaker unclear: six] ten"),
        ("one [speaker unclear: two six]", "ten"),
    }
    assert turns_within([turn], (3.2, 4))[0].text == "… [speaker unclear: six] ten"
