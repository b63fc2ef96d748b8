import pytest

from cuelens.core.errors import FileError
from cuelens.core.records import CameraView, Clip
from cuelens.core.tracks import Span, read_spans
from cuelens.core.tracks.clip_tracks import load_tracks
from cuelens.core.tracks.discovery import tracks_in
from cuelens.core.tracks.kinds.spans import SpanTiers
from tests.support.track_files import eaf_text


def plain(spans):
    return [(span.tier, round(span.start, 6), round(span.end, 6), span.label) for span in spans]


@pytest.mark.parametrize(
    "text",
    [
        'start,end,label\n62,63.5,01\n0.5,2,"wave, twice"\n',
        "Begin Time - msec\tEnd Time - msec\tlabel\n500\t2000\twave, twice\n62000\t63500\t01\n",
        "start_time;end_time;label;score\n0:00,5;0:02;wave, twice;1\n1:02;1:03,5;01;2\n",
        "onset\tduration\tlabel\n0.5\t1.5\twave, twice\n62\t1.5\t01\n",
        'time,duration,label\n0.5,1.5,"wave, twice"\n62,1.5,01\n',
        "frame_start|frame_end|label\n5|20|wave, twice\n620|635|01\n",
    ],
)
def test_spans_are_read_however_their_table_is_written(write, text):
    spans = read_spans(write("a.csv", text), rate=10)
    assert plain(spans) == [("label", 0.5, 2, "wave, twice"), ("label", 62, 63.5, "01")]


def test_tiers_come_from_a_column_or_from_each_column_of_words(write):
    long = write("a.csv", "tier,start,end,label,person,run\ngaze,0,1,away,Ana,\nevent,1,1,,,big\n")
    assert read_spans(long) == [Span("gaze", 0, 1, "away", "Ana"), Span("event", 1, 1, "", run="big")]
    wide = write("b.csv", "start,end,gaze,hands\n0,1,away,\n1,2,down,wave\n")
    assert plain(read_spans(wide)) == [("gaze", 0, 1, "away"), ("gaze", 1, 2, "down"), ("hands", 1, 2, "wave")]


def test_a_label_for_each_frame_makes_spans_and_a_few_make_moments(write):
    frames = "".join(f"{frame},{label.strip()}\n" for frame, label in enumerate("aaa  bba"))
    spans = read_spans(write("a.csv", "frame,phase\n" + frames), rate=10)
    assert plain(spans) == [("phase", 0, 0.3, "a"), ("phase", 0.5, 0.7, "b"), ("phase", 0.7, 0.8, "a")]
    assert plain(read_spans(write("b.csv", "time,event\n1,clap\n4,clap\n")))[1] == ("event", 4, 4, "clap")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("start,end,label\n0,1,a\n3,2,b\n", "row 3: it ends at 2 s, before it starts at 3 s"),
        ("start,end,label\n0,,a\n", "row 2: it has no end"),
        ('start,end,label\n0,1,"a\n2,3,b\n', "row 2: a quotation mark is never closed"),
        ("start_frame,end_frame,label\n0,5,a\n", "Give a video or a rate"),
        ("time,attention\n0,1\n", "holds signals and no spans"),
    ],
)
def test_a_bad_table_of_spans_is_refused_by_name(write, text, words):
    with pytest.raises(FileError, match=words):
        read_spans(write("a.csv", text))


LONG_GRID = """File type = "ooTextFile"
Object class = "TextGrid"

xmin = 0
xmax = 3
tiers? <exists>
size = 2
item []:
    item [1]:
        class = "IntervalTier"
        name = "words"
        xmin = 0
        xmax = 3
        intervals: size = 2
        intervals [1]:
            xmin = 0
            xmax = 5e-1
            text = ""
        intervals [2]:
            xmin = 0.5
            xmax = 3
            text = "ʃe said ""no [1]""!
2 times"
    item [2]:
        class = "TextTier"
        name = "tones"
        xmin = 0
        xmax = 3
        points: size = 1
        points [1]:
            number = 1.25
            mark = "H*"
"""
SHORT_GRID = (
    'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n3\n<exists>\n2 ! 2 tiers\n'
    '"IntervalTier"\n"words"\n0\n3\n2\n'
    '0\n0.5\n""\n0.5\n3\n"ʃe said ""no [1]""!\n2 times"\n"TextTier"\n"tones"\n0\n3\n1\n1.25\n"H*"\n'
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("text", [LONG_GRID, SHORT_GRID], ids=["long", "short"])
def test_a_textgrid_gives_its_labelled_intervals_and_its_points(write, text, encoding):
    spans = read_spans(write("a.TextGrid", text.replace("\n", "\r\n").encode(encoding)))
    assert plain(spans) == [("words", 0.5, 3, 'ʃe said "no [1]"!\n2 times'), ("tones", 1.25, 1.25, "H*")]
    with pytest.raises(FileError, match="cut off"):
        read_spans(write("b.TextGrid", text[:-8].encode(encoding)))


def tracks_beside_video(video):
    return load_tracks(Clip(1, video.stem, (CameraView("", video.name, video),)), None)


def test_an_elan_file_gives_its_speech_as_turns_and_its_other_tiers_as_spans(write):
    speech = ({"TIER_ID": "Ana", "PARTICIPANT": "Ana"}, [(0, 900, "Hello")])
    gestures = ({"TIER_ID": "gesture", "PARTICIPANT": "Ana"}, [(500, 1500, "wave")])
    path = write("talk.eaf", eaf_text([speech, gestures]))
    assert plain(read_spans(path)) == [("Ana", 0, 0.9, "Hello"), ("gesture", 0.5, 1.5, "wave")]
    tracks = tracks_beside_video(write("talk.mp4", b""))
    assert [turn.text for turn in tracks.turns] == ["Hello"]
    assert tracks.of_kind(SpanTiers)[0].spans == [Span("gesture", 0.5, 1.5, "wave", "Ana")]
    assert [file.kind for file in tracks_in(write("a.eaf", eaf_text([speech])))] == ["speech"]
    assert [file.kind for file in tracks_in(write("b.eaf", eaf_text([gestures])))] == ["spans"]


def test_nymerias_narrations_share_one_offset_which_is_marked_as_a_guess(write):
    header = "request_id,gaia_id,start_time,end_time,annotator,creation_time,"
    actions = write("s/narration/atomic_action.csv", header + "Describe my atomic actions\n1,2,5833,5838,a,b,C sits\n")
    motion = "Describe my body posture,Describe my hands/arms motion\n1,2,5831,5836,a,b,C stands,C waves\n"
    write("s/narration/motion_narration.csv", header + motion)
    assert plain(read_spans(actions)) == [("atomic actions", 5833, 5838, "C sits")]
    tracks = tracks_beside_video(write("s/x_preview_rgb.mp4", b"")).of_kind(SpanTiers)
    assert plain(span for track in tracks for span in track.spans) == [
        ("atomic actions", 2, 7, "C sits"),
        ("body posture", 0, 5, "C stands"),
        ("hands/arms motion", 0, 5, "C waves"),
    ]
    assert not any(track.is_aligned for track in tracks)
