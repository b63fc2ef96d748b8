"""Every format of speech, as programs write it and as people save it."""

import json
from fractions import Fraction
from html import escape

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuelens.core.errors import FileError
from cuelens.core.records import CameraView, Clip, TrackFile, Turn
from cuelens.core.tracks import read_speech, recordings_in
from cuelens.core.tracks.clip_tracks import load_tracks
from tests.support.clips import write_clip
from tests.support.track_files import clock, eaf_text, seeded, srt_text

WORDS = st.lists(
    st.sampled_from(["so", "Zoë", "你好", "R&D", "1 < 2", "007", "None", "it's", "42"]), min_size=1, max_size=4
)
SPOKEN = st.lists(
    st.tuples(st.integers(0, 10**7), st.integers(1, 9999), st.sampled_from(["Ana", "José Li"]), WORDS.map(" ".join)),
    min_size=1,
    max_size=6,
    unique_by=lambda row: row[0],
).map(lambda rows: [(start, start + length, who, text) for start, length, who, text in sorted(rows)])
WRITERS = {
    "srt": lambda rows: srt_text([(a, b, f"{who}: {text}") for a, b, who, text in rows]),
    "vtt": lambda rows: (
        "WEBVTT\n" + "".join(f"\n{clock(a)} --> {clock(b)}\n<v {who}>{escape(text)}\n" for a, b, who, text in rows)
    ),
    "rttm": lambda rows: "".join(
        f"SPEAKER a 1 {a / 1000} {(b - a) / 1000} <NA> <NA> {who} <NA> <NA>\n" for a, b, who, _ in rows
    ),
    "json": lambda rows: json.dumps(
        {"segments": [{"start": a / 1000, "end": b / 1000, "speaker": who, "text": text} for a, b, who, text in rows]},
        ensure_ascii=False,
        indent=1,
    ),
    "eaf": lambda rows: eaf_text(
        [({"TIER_ID": name}, [(a, b, text) for a, b, who, text in rows if who == name]) for name in ("Ana", "José Li")]
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("ending", WRITERS)
@seeded
@given(SPOKEN, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n"]))
def test_what_was_written_is_read_back(write, ending, rows, encoding, line_end):
    saved = WRITERS[ending](rows).replace("\n", line_end).encode(encoding)
    expected = [Turn(a / 1000, b / 1000, who, "" if ending == "rttm" else text) for a, b, who, text in rows]
    assert read_speech(write(f"a.{ending}", saved)) == expected


@pytest.mark.parametrize("ending", WRITERS)
def test_a_windows_code_page_keeps_its_accents(write, ending):
    saved = WRITERS[ending]([(1000, 2500, "José Li", "café")]).encode("cp1252")
    assert read_speech(write(f"a.{ending}", saved))[0].speaker == "José Li"


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        (["Ana: One", "two.", "Ben: Three."], [("Ana", "One"), ("Ana", "two."), ("Ben", "Three.")]),
        (["[SPEAKER_00]: <i>Hi</i>", "{\\an8}there"], [("SPEAKER_00", "Hi"), ("SPEAKER_00", "there")]),
        (["- ANA: Yes.\n- BEN: No."], [("ANA", "Yes."), ("BEN", "No.")]),
        (["ANA: Yes.", ">> Who else?"], [("ANA", "Yes."), ("", "Who else?")]),
        (["Note: at 10:30", "he said: go"], [("", "Note: at 10:30"), ("", "he said: go")]),
        (["a --> b\n\nand more", "1984"], [("", "a --> b and more"), ("", "1984")]),
    ],
)
def test_srt_names_hold_until_the_voice_changes_and_other_colons_are_words(write, lines, said):
    turns = read_speech(write("a.srt", srt_text([(n * 1000, n * 1000 + 900, text) for n, text in enumerate(lines)])))
    assert [(turn.speaker, turn.text) for turn in turns] == said


@pytest.mark.parametrize("times", ["62.5 --> 63", "1:02.5 --> 1:03", "00:01:02:500 --> 0:01:03,0 X1:4 X2:9"])
def test_cue_times_may_be_typed_in_any_usual_way(write, times):
    assert read_speech(write("a.srt", f"1\n{times}\nHi\n")) == [Turn(62.5, 63, "", "Hi")]


WORDED = [{"word": " Hello", "start": 1, "end": 1.5}, {"word": " there.", "start": 1.5, "end": 2.5}]
TRANSCRIPTS = {
    "whisper": {"text": " Hello there.", "segments": [{"id": 0, "start": 1, "end": 2.5, "text": " Hello there."}]},
    "whisper.cpp": {"transcription": [{"offsets": {"from": 1000, "to": 2500}, "text": "[_BEG_] Hello there."}]},
    "transformers": {"text": "Hello there.", "chunks": [{"timestamp": [1, 2.5], "text": " Hello there."}]},
    "a list": [{"start": 1, "end": 2.5, "text": "Hello there."}],
    "with lengths": [{"start": 1, "duration": 1.5, "text": "Hello there."}],
    "text in its words only": {"segments": [{"start": 1, "end": 2.5, "text": None, "words": WORDED}]},
    "words alone": {"text": "Hello there.", "words": WORDED},
    "milliseconds": {
        "words": [{"text": "Hello", "start": 1000, "end": 1500}, {"text": "there.", "start": 1500, "end": 2500}]
    },
    "wrapped": {"status": "done", "result": {"segments": [{"text": "Hello there.", "words": WORDED, "start": None}]}},
}


@pytest.mark.parametrize("shape", TRANSCRIPTS)
def test_each_shape_of_transcript_beside_a_video_gives_the_same_turn(write, shape):
    write("talk.json", json.dumps(TRANSCRIPTS[shape]))
    video = write("talk.mp4", b"")
    assert load_tracks(Clip(1, "talk", (CameraView("", video.name, video),)), None).turns == [
        Turn(1, 2.5, "", "Hello there.")
    ]


def test_whisperx_words_split_a_segment_that_names_no_speaker(write):
    words = [
        {"word": "Take", "start": 1, "end": 2, "speaker": "A"},
        {"word": "42"},
        {"word": "No", "start": 3, "end": 4, "speaker": "B"},
    ]
    text = json.dumps({"segments": [{"start": 1, "end": 4, "text": "Take 42 No", "words": words}]})
    assert read_speech(write("a.json", text)) == [Turn(1, 2, "A", "Take 42"), Turn(3, 4, "B", "No")]


def test_one_transcript_saved_three_ways_is_shown_once(write):
    rows = [(1000, 2000, "Ana", "Hello there")]
    files = tuple(TrackFile("speech", write(f"a.{ending}", WRITERS[ending](rows))) for ending in ("json", "srt", "vtt"))
    assert load_tracks(Clip(1, "a", (), files), None).turns == [Turn(1, 2, "Ana", "Hello there")]


@pytest.mark.parametrize(("clip", "speakers"), [("ami_dev00", ["A"]), ("DEV01", ["B"]), ("dev000", []), ("take_1", [])])
def test_a_clip_finds_its_recording_by_whole_words_of_its_name(write, clip, speakers):
    lines = [
        f"SPEAKER {name} 1 0 1 <NA> <NA> {who} <NA> <NA>\n" for name, who in (("dev00", "A"), ("dev01", "B"), (1, "C"))
    ]
    tracks = load_tracks(Clip(1, clip, (), (TrackFile("speech", write("all.rttm", "".join(lines))),)), None)
    assert (tracks.speakers, "speech" in tracks.problems) == (speakers, not speakers)


def test_a_corpus_beside_a_video_is_found_but_another_videos_own_rttm_is_not(write):
    line = "SPEAKER {} 1 0 1 <NA> <NA> {}\n"
    write("all.rttm", line.format("dev00", "A") + line.format("dev01", "B"))
    write("talk.rttm", line.format("talk", "C"))

    def found(name):
        tracks = load_tracks(Clip(1, name, (CameraView("", name, write(f"{name}.mp4", b"")),)), None)
        return tracks.speakers, [file.verified for file in tracks.files]

    assert list(map(found, ["dev01", "ami_dev00", "talk_2"])) == [(["B"], [True]), (["A"], [False]), ([], [])]


def tier(name, *annotations, who="", kind="talk", parent=""):
    return {"TIER_ID": name, "PARTICIPANT": who, "LINGUISTIC_TYPE_REF": kind, "PARENT_REF": parent}, annotations


INTERVIEW = eaf_text(
    [
        tier("A", (1000, 4000, "one two three"), who="Ana"),
        tier("A gesture", (1000, 2000, "points"), who="Ana"),
        tier("Guest", (5000, 6000, "")),
        tier("Sections", (0, 9000, "Opening"), kind="structure"),
        tier("Words", (1000, "x", "one"), ("x", "y", "two"), ("y", 4000, "three"), parent="A"),
        tier("Letters", ("Words.1", "t"), ("Words.1", "wo"), parent="Words"),
    ]
)


def test_elan_shows_the_tiers_that_are_speech_and_any_other_on_request(write):
    path = write("a.eaf", INTERVIEW)
    assert read_speech(path) == [Turn(1, 4, "Ana", "one two three"), Turn(5, 6, "Guest")]
    assert recordings_in(path) == ["A", "A gesture", "Guest", "Sections", "Words", "Letters"]
    assert read_speech(path, "Words")[1] == Turn(2, 3, "Words", "two")
    assert read_speech(path, "Letters") == [Turn(2, 2.5, "Letters", "t"), Turn(2.5, 3, "Letters", "wo")]
    with pytest.raises(FileError, match='no tier "B", only A, A gesture'):
        read_speech(path, "B")


def test_elan_takes_the_words_from_under_a_numbering_tier_and_the_times_of_its_media(write):
    tiers = [tier("ref@A", (1000, 2000, "001"), who="Ana"), tier("tx@A", ("ref@A.0", "Hello"), parent="ref@A")]
    media = "".join(
        f'<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/{name}.mp4" TIME_ORIGIN="{origin}"/>'
        for name, origin in (("side", 9000), ("my%20talk", 500))
    )
    assert read_speech(write("my talk.eaf", eaf_text(tiers, media))) == [Turn(1.5, 2.5, "Ana", "Hello")]


BAD = {
    "cut.eaf": (INTERVIEW[:-200], r"line \d+: the file is cut off"),
    "html.eaf": ("<html></html>", "not an ELAN"),
    "words.eaf": ("words", "not an ELAN"),
    "ampersand.eaf": (INTERVIEW.replace("points", "R & D"), r"line \d+: its XML is damaged"),
    "time.eaf": (INTERVIEW.replace('"4000"', '"soon"'), "time slot ts1: 'soon'"),
    "slot.eaf": (INTERVIEW.replace('REF2="ts1"', 'REF2="gone"'), 'tier A: .*"gone"'),
    "entity.eaf": ('<!DOCTYPE a [<!ENTITY b "c">]><ANNOTATION_DOCUMENT/>', "entities"),
    "deep.eaf": ("<a>" * 10**5, "nested more than 200"),
    "cut.srt": (srt_text([(0, 1, "a"), (2, 3, "b")])[:-10], "cut off"),
    "spaces.srt": (" " * 10**6 + "x", "not SRT"),
    "cut.json": (json.dumps(TRANSCRIPTS["whisper"])[:-9], "cut off"),
    "deep.json": ("[" * 10**5, "nested"),
    "untimed.json": ('{"text": "Hello"}', "no times"),
    "time.json": ('[{"start": "soon", "end": 1, "text": "a"}]', "segment 1: 'soon'"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_named_with_the_cause(write, name):
    with pytest.raises(FileError, match=f"{name}.*{BAD[name][1]}"):
        read_speech(write(name, BAD[name][0]))


def subtitled(folder, languages, delay):
    """A video whose pictures start at `delay`, with a cue one second into it in each language."""
    write_clip(folder / "plain.mkv", 60, times=[delay + n / 30 for n in range(60)])
    sources = [folder / "plain.mkv"]
    for language in languages:
        sources.append(folder / f"{language}.srt")
        sources[-1].write_text(srt_text([(delay * 1000 + 1000, delay * 1000 + 1500, f"ANA: <b>{language}</b>, yes")]))
    inputs = [av.open(source) for source in sources]
    with av.open(folder / "talk.mkv", "w") as output:
        streams = [output.add_stream_from_template(source.streams[0]) for source in inputs]
        for stream, language in zip(streams[1:], languages, strict=True):
            stream.metadata["language"], stream.time_base = language, Fraction(1, 1000)
        for source, stream in zip(inputs, streams, strict=True):
            for packet in (packet for packet in source.demux() if packet.size):
                packet.stream = stream
                output.mux(packet)
            source.close()
    return folder / "talk.mkv"


@pytest.mark.parametrize("delay", [0, 5])
def test_a_videos_own_subtitles_count_from_its_first_picture(tmp_path, delay):
    video = subtitled(tmp_path, ["eng", "fra"], delay)
    assert recordings_in(video) == ["1: eng", "2: fra"]
    assert read_speech(video, "fra") == [Turn(1, 1.5, "ANA", "fra, yes")]
    assert load_tracks(Clip(1, "talk", (CameraView("", video.name, video),)), None).turns == [
        Turn(1, 1.5, "ANA", "eng, yes")
    ]
    assert read_speech(tmp_path / "plain.mkv") == []
    with pytest.raises(FileError, match='no subtitles "deu"'):
        read_speech(video, "deu")
