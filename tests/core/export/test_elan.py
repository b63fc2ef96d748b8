"""Speakers, spans and notes go to ELAN on the clip's clock, and read back the same."""

from dataclasses import replace
from itertools import pairwise
from xml.etree import ElementTree

import pytest

import cuelens
from cuelens.app.cli import main
from cuelens.core.study import clips
from cuelens.core.tracks import Span, read_spans
from cuelens.core.tracks.clip_tracks import load_tracks
from cuelens.core.tracks.kinds.spans import SpanTiers
from tests.support.clips import write_clip
from tests.support.reviewing import do, stored

SPEECH = """WEBVTT

00:00.100 --> 00:00.500
<v Ana>Before the window

00:02.000 --> 00:04.000
<v Ana>Tom &amp; &lt;Jerry&gt;

00:03.000 --> 00:05.000
<v Ana>Over herself

00:04.500 --> 00:05.500
<v Head of state>Hi
"""
DRAWN = [
    Span("Ana", 0.5, 2, "a tier with a speaker's name"), Span("Ana", 1, 3, "overlaps"), Span("Ana", 1, 3, "twice"),
    Span("Ana", 3, 3, "a moment"), Span("Ana 2", 0, 1, ""),
]  # fmt: skip
WINDOW = "clip,recording,start,end,speech,offset\nmid,long.mp4,1,9,{},0\n"


@pytest.fixture
def opened(write, path, tmp_path):
    write_clip(tmp_path / "long.mp4", 50, rate=5)
    write_clip(tmp_path / "short.mp4", 10, rate=5)
    write("words.vtt", SPEECH)
    questions = write("q.csv", "id,video,question,answer,start,end\nq1,mid,What?,x,2,4\nq2,short.mp4,And?,x,,\n")
    main(["import", *map(str, (path, write("clips.csv", WINDOW.format("words.vtt")), questions))])
    with cuelens.open(path) as study:
        yield study


def tracks_of(study):
    return load_tracks(clips.load(study, stored(study, "q1").clip), None)


def rounded(span):
    return span.tier, round(span.start, 3), round(span.end, 3), span.label, span.person, span.run


def test_a_window_reads_back_the_same_and_no_tier_has_overlaps(opened, write, tmp_path):
    opened.add_answers([{"id": "q1", "response": "x"}], run="mine")
    opened.add_spans("q1", DRAWN)
    opened.add_track("q1", [Span("gaze", 7, 12, "past the end", "Bo", "mine")])
    opened.mark("q1", run="mine", note="bad\x01 frame", at=1.5)
    opened.mark("q1", note="unclear")
    out = tmp_path / "out" / "mid.eaf"
    assert "5 spans on reviewers' tiers and 2 notes" in opened.export(out, question="q1")[0]

    root = ElementTree.parse(out).getroot()
    media = root.find("HEADER/MEDIA_DESCRIPTOR").attrib
    assert (media["TIME_ORIGIN"], media["RELATIVE_MEDIA_URL"]) == ("1000", "../long.mp4")
    slots = {slot.get("TIME_SLOT_ID"): int(slot.get("TIME_VALUE")) for slot in root.iter("TIME_SLOT")}
    assert len({tier.get("TIER_ID") for tier in root.iter("TIER")}) == len(root.findall("TIER"))
    for tier in root.iter("TIER"):
        times = [slots[each.get(f"TIME_SLOT_REF{end}")] for each in tier.iter("ALIGNABLE_ANNOTATION") for end in "12"]
        assert times == sorted(times) and all(start < end for start, end in list(pairwise(times))[::2])
    assert b"tester" not in out.read_bytes()

    with cuelens.open(tmp_path / "again.cuelens") as again:
        window = write("window.csv", "clip,recording,start,end\nmid,long.mp4,1,9\n")
        main(["import", *map(str, (again.path, window, tmp_path / "q.csv"))])
        again.add_track("q1", out)
        read = tracks_of(again)
    assert read.turns == tracks_of(opened).turns and len(read.turns) == 3
    others = [
        Span("gaze", 7, 8, "past the end", "Bo", "mine"),
        Span("Notes on q1", 1.5, 1.5, "bad frame", run="mine"),
        Span("Untimed notes on q1", 2, 4, "unclear"),
    ]
    assert sorted(map(rounded, read.of_kind(SpanTiers)[0].spans)) == sorted(map(rounded, DRAWN + others))


def test_several_clips_get_a_new_folder_and_a_late_video_keeps_spans_on_their_pictures(opened, tmp_path, capsys):
    opened.add_spans("q2", [Span("Gesture", 1, 1.5, "wave")])
    row = stored(opened, "q2").clip
    do(opened, clips.view_change(opened, row, replace(clips.load(opened, row).views[0], offset=0.4)))
    (tmp_path / "all").mkdir()
    assert main(["export", str(opened.path), "--out", str(tmp_path / "all.eaf")]) == 0
    assert "count from 0.4 s" in capsys.readouterr().err
    assert sorted(file.name for file in (tmp_path / "all-2").iterdir()) == ["mid.eaf", "short.eaf"]
    assert read_spans(tmp_path / "all-2" / "short.eaf") == [Span("Gesture", 1, 1.5, "wave")]
