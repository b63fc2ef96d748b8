"""Reading WebVTT and RTTM, and joining the words of one with the speakers of the other."""

import pytest

from cuelens.core.errors import FileError
from cuelens.core.records import Clip, TrackFile, Turn
from cuelens.core.tracks import read_speech
from cuelens.core.tracks.clip_tracks import load_tracks

VTT = """WEBVTT - a title

NOTE a remark

STYLE
::cue { color: red }

intro
00:01.000 --> 00:02.500 align:start
<v.loud Zoë>Q&amp;A <i>starts</i>
<00:02.000>now, if 1 < 2

01:00:03.000 --> 01:00:04.000
- <v A>Yes</v>
<v B>你好

00:05.000 --> 00:06.000
No name
"""
RTTM = """;; a remark
SPKR-INFO one 1 <NA> <NA> <NA> unknown A <NA> <NA>
SPEAKER one 1 2.5 1.25 <NA> <NA> B <NA> <NA>
SPEAKER one 1 0.1 0.2 <NA> <NA> A <NA>
SPEAKER two 1 7 1 <NA> <NA> Speaker 3 <NA> <NA>
"""


@pytest.mark.parametrize("saved", [VTT, VTT.replace("\n", "\r\n").encode("utf-8-sig"), VTT.encode("utf-16")])
def test_webvtt_gives_speakers_and_plain_words(write, saved):
    assert read_speech(write("a.vtt", saved)) == [
        Turn(1, 2.5, "Zoë", "Q&A starts now, if 1 < 2"),
        Turn(5, 6, "", "No name"),
        Turn(3603, 3604, "A", "Yes"),
        Turn(3603, 3604, "B", "你好"),
    ]


def test_rttm_picks_the_recording_by_name_and_never_mixes_them(write):
    assert read_speech(write("all.rttm", RTTM), "one") == [Turn(0.1, 0.3, "A"), Turn(2.5, 3.75, "B")]
    assert read_speech(write("two.rttm", RTTM)) == [Turn(7, 8, "Speaker 3")]
    with pytest.raises(FileError, match=r"several recordings \(one, two\)"):
        read_speech(write("all.rttm", RTTM))
    with pytest.raises(FileError, match='no recording "three"'):
        read_speech(write("all.rttm", RTTM), "three")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.vtt", "some words", "not WebVTT"),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:0x\nHi", "line 3"),
        ("a.vtt", "WEBVTT\n\n00:05.000 --> 00:01.000\nHi", "line 3"),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nHi\n\n00:03.0", "line 6: the file is cut off"),
        ("a.vtt", b"\0\1\2\3" * 40 + b"\xff", "not"),
        ("a.rttm", "SPEAKER a 1 0 1 <NA> <NA> A <NA> <NA>\nSPEAKER a 1 2", "line 2.*cut off"),
        ("a.rttm", "SPEAKER a 1 soon 1 <NA> <NA> A <NA> <NA>", "line 1.*soon"),
    ],
)
def test_a_bad_speech_file_is_named_with_the_place(write, name, text, cause):
    with pytest.raises(FileError, match=f"{name}.*{cause}"):
        read_speech(write(name, text))


def test_captions_without_names_take_the_speaker_from_turns_and_offsets_apply(write):
    words = TrackFile("speech", write("one.vtt", "WEBVTT\n\n00:03.600 --> 00:04.500\nHello"))
    turns = TrackFile("speech", write("corpus.rttm", RTTM), offset=1.0)
    assert Turn(3.6, 4.5, "B", "Hello") in load_tracks(Clip(1, "one", (), (words, turns)), None).turns


@pytest.mark.parametrize(("interruption", "speaker"), [(0.5, "A"), (3, "")])
def test_a_caption_during_which_two_talk_at_once_for_long_is_given_to_neither(write, interruption, speaker):
    words = TrackFile("speech", write("one.vtt", "WEBVTT\n\n00:00.000 --> 00:04.000\nHello"))
    lines = f"SPEAKER one 1 0 4 <NA> <NA> A <NA> <NA>\nSPEAKER one 1 1 {interruption} <NA> <NA> B <NA> <NA>\n"
    turns = TrackFile("speech", write("one.rttm", lines))
    assert Turn(0, 4, speaker, "Hello") in load_tracks(Clip(1, "one", (), (words, turns)), None).turns


@pytest.mark.parametrize(
    ("name", "recording", "turns", "speakers"),
    [("ami_debug.development.rttm", "dev00", 9, 2), ("ami_debug.train.rttm", "trn08", 16, 4)],
)
def test_real_rttm(shared, name, recording, turns, speakers):
    read_turns = read_speech(shared / "speech" / name, recording)
    assert (len(read_turns), len({turn.speaker for turn in read_turns})) == (turns, speakers)
