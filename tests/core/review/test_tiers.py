"""Reviewers' own tiers and spans undo, merge, go into parts, and stay on their pictures."""

import shutil
from dataclasses import replace

import pytest

import cuelens
from cuelens.core.errors import CueLensError
from cuelens.core.export import contents
from cuelens.core.export.part import write_part
from cuelens.core.export.table import write_table
from cuelens.core.importing import import_files
from cuelens.core.merge.merging import merge
from cuelens.core.review import spans
from cuelens.core.review.disagreements import disagreements
from cuelens.core.review.history import history
from cuelens.core.study import Study, clips, tiers
from cuelens.core.tracks.signals import Span
from tests.support.clips import write_clip
from tests.support.reviewing import do, stored, undo

WINDOW = "clip,recording,start,end\nmid,{},{},{}\n"


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    write_clip(folder / "long.mp4", 100, rate=5)
    write_clip(folder / "other.mp4", 90, rate=5)
    return folder


@pytest.fixture
def study(videos, tmp_path):
    """`early` names its video by a whole path, which a part withholds."""
    folder = shutil.copytree(videos, tmp_path / "home")
    (folder / "clips.csv").write_text(WINDOW.format("long.mp4", 10, 15))
    (folder / "q.csv").write_text(
        f"id,video,question,answer,start,end\nwindow,mid,What?,x,,\nearly,{folder / 'other.mp4'},And?,x,6,8\n"
    )
    import_files(folder / "whole.cuelens", [folder / "clips.csv", folder / "q.csv"])
    with Study(folder / "whole.cuelens") as opened:
        yield opened


def draw(study, question, *drawn, author=None):
    do(
        study,
        *spans.additions(study.db, {stored(study, question).clip: [Span(*span) for span in drawn]}),
        author=author,
    )


def revise(study, question, old_label, author=None, **parts):
    clip = stored(study, question).clip
    (old,) = (span for span in tiers.spans_of(study.db, clip) if span.label == old_label)
    do(study, *spans.revision(study.db, old, replace(old, **parts)), author=author)


def shown(study, question):
    return [(s.tier, s.start, s.end, s.label) for s in tiers.spans_of(study.db, stored(study, question).clip)]


def test_each_change_is_a_step_in_the_history_and_is_undone(study):
    draw(study, "window", ("Gesture", 1, 2, "wave"))
    revise(study, "window", "wave", end=2.5, label=" big\nwave ")
    do(study, *spans.rename_tier(study.db, "Gesture", "Hands"))
    assert shown(study, "window") == [("Hands", 1, 2.5, "big wave")] and not shown(study, "early")
    do(study, *spans.delete_tier(study.db, "Hands"))
    assert not shown(study, "window") and not tiers.names(study.db)
    assert [entry.words for entry in history(study)[:3]] == [
        "Deleted the tier “Hands”; Deleted a span in mid: “big wave”, 00:01.00 to 00:02.50 on Hands",
        "Tier “Hands”",
        "Span in mid: “big wave”, 00:01.00 to 00:02.50 on Hands",
    ]
    for expected in (
        [("Hands", 1, 2.5, "big wave")],
        [("Gesture", 1, 2.5, "big wave")],
        [("Gesture", 1, 2, "wave")],
        [],
    ):
        undo(study)
        assert shown(study, "window") == expected


def test_bad_names_and_times_are_refused(study):
    do(study, spans.add_tier(study.db, "A"), spans.add_tier(study.db, "B"))
    for attempt, words in [
        (lambda: spans.add_tier(study.db, " "), "needs a name"),
        (lambda: spans.rename_tier(study.db, "A", "B"), "already"),
        (lambda: spans.delete_tier(study.db, "C"), "The study has: A, B"),
        (lambda: draw(study, "window", ("A", 2, 1, "")), "before it starts"),
        (lambda: draw(study, "window", ("A", float("nan"), 1, "")), "needs a start"),
    ]:
        with pytest.raises(CueLensError, match=words):
            attempt()


def test_spans_stay_on_their_pictures_when_the_window_or_the_offset_is_corrected(study):
    folder, clip = study.path.parent, stored(study, "window").clip

    def correct(*window):
        (folder / "clips.csv").write_text(WINDOW.format(*window))
        import_files(study.path, [folder / "clips.csv"])

    draw(study, "window", ("Gesture", 0.2, 0.8, "early"), ("Gesture", 3, 4, "wave"))
    correct("long.mp4", 11, 16)
    assert shown(study, "window") == [("Gesture", 2, 3, "wave")]
    do(study, clips.view_change(study, clip, replace(clips.load(study, clip).views[0], offset=-10.5)))
    revise(study, "window", "wave", label="nod")
    assert shown(study, "window") == [("Gesture", -0.3, 0.3, "early"), ("Gesture", 2.5, 3.5, "nod")]
    correct("other.mp4", 10, 15)
    assert not shown(study, "window") and len(tiers.spans_of(study.db, clip, with_absent=True)) == 2
    correct("long.mp4", 10, 15)
    assert len(shown(study, "window")) == 2


def test_spans_follow_a_video_that_has_moved_and_not_a_question_that_gets_another(study, tmp_path):
    folder = study.path.parent

    def name_video(video):
        (folder / "q.csv").write_text(f"id,video,question,answer,start,end\nearly,{video},And?,x,6,8\n")
        import_files(study.path, [folder / "q.csv"])

    draw(study, "early", ("Gesture", 6, 7, "nod"))
    (folder / "moved").mkdir()
    (folder / "other.mp4").rename(folder / "moved" / "other.mp4")
    name_video("moved/other.mp4")
    assert shown(study, "early") == [("Gesture", 6, 7, "nod")] and len(tiers.spans_by_clip(study.db)) == 1
    write_part(study, [2], tmp_path / "part.cuelens")
    with Study(tmp_path / "part.cuelens") as part:
        assert shown(part, "early") == [("Gesture", 6, 7, "nod")]
    name_video("long.mp4")
    assert not shown(study, "early") and len(tiers.spans_by_clip(study.db)) == 1  # its clip keeps it


def test_copies_merge_and_disagree_only_on_a_span_that_both_changed(study):
    draw(study, "window", ("Gesture", 1, 2, "wave"), ("Gesture", 3, 4, "nod"), ("Old", 0, 1, "gone"))
    with Study(shutil.copy(study.path, study.path.with_name("copy.cuelens"))) as copy:
        revise(study, "window", "wave", "Ann", end=2.2)
        do(study, *spans.rename_tier(study.db, "Gesture", "Hands"), *spans.delete_tier(study.db, "Old"), author="Ann")
        draw(study, "window", ("Gaze", 0, 1, "left"), author="Ann")
        revise(copy, "window", "wave", "Bo", label="point")
        revise(copy, "window", "nod", "Bo", start=2.8)
        draw(copy, "window", ("Gaze", 4, 5, "right"), ("Old", 4.5, 4.5, "kept"), author="Bo")
    merge(study, [copy.path])
    (dispute,) = disagreements(study)
    assert (dispute.about, dispute.row) == ("span in mid", stored(study, "window").row)
    assert [side.authors for side in dispute.options] == ["Ann", "Bo"]
    do(study, dispute.options[0].settlement)
    do(study, *spans.rename_tier(study.db, "Gaze", "Eyes"))
    assert not disagreements(study)
    assert shown(study, "window") == [
        ("Eyes", 0, 1, "left"), ("Hands", 1, 2.2, "wave"), ("Hands", 2.8, 4, "nod"), ("Eyes", 4, 5, "right"),
        ("Old", 4.5, 4.5, "kept"),
    ]  # fmt: skip
    assert set(tiers.names(study.db).values()) == {"Eyes", "Hands", "Old"}


@pytest.mark.slow
def test_a_part_has_the_spans_of_its_stretches_and_brings_changes_back(study, tmp_path):
    draw(study, "window", ("Gesture", 1, 2, "replaced words"))
    revise(study, "window", "replaced words", label="wave")
    draw(study, "early", ("Gesture", 6, 7, "nod"), ("Gesture", 14, 15, "private words"))
    rows, out = [1, 2], tmp_path / "part.cuelens"
    assert "2 spans on reviewers' tiers" in contents.of_part(study, rows, False, lambda _: None)[0]
    write_part(study, rows, out)
    assert b"private words" not in out.read_bytes() and b"replaced words" not in out.read_bytes()
    with Study(out) as part:
        assert shown(part, "window") == [("Gesture", 1, 2, "wave")]
        assert shown(part, "early") == [("Gesture", 6, 7, "nod")]
        revise(part, "early", "nod", "Bo", end=7.5)
        draw(part, "window", ("Gaze", 3, 4, "up"), author="Bo")
    merge(study, [out])
    assert shown(study, "window") == [("Gesture", 1, 2, "wave"), ("Gaze", 3, 4, "up")]
    assert shown(study, "early") == [("Gesture", 6, 7.5, "nod"), ("Gesture", 14, 15, "private words")]
    assert not disagreements(study)


def test_a_table_of_reviews_carries_spans_and_their_deletion(study, tmp_path):
    (study.path.parent / "m.csv").write_text("id,response\nwindow,x\n")
    import_files(study.path, [study.path.parent / "m.csv"])
    draw(study, "window", ("Gesture", 1, 2, "wave"))
    other = shutil.copy(study.path, study.path.with_name("copy.cuelens"))
    do(study, spans.deletion(tiers.spans_of(study.db, stored(study, "window").clip)[0].id))
    draw(study, "window", ("Gesture", 3, 4, "nod"))
    write_table(study, [1, 2], tmp_path / "reviews.csv")
    import_files(other, [tmp_path / "reviews.csv"])
    with Study(other) as copy:
        assert shown(copy, "window") == [("Gesture", 3, 4, "nod")]


def test_python_adds_reads_and_deletes_spans_and_a_bad_table_changes_nothing(study):
    with cuelens.open(study.path) as opened:
        by_frame = [{"start_frame": 55, "end_frame": 60, "label": "nod", "person": "Ana"}]  # of the recording
        table = [{"clip": clip, "start": 3, "end": 4, "label": "wave", "tier": "Hands"} for clip in ("mid", "other")]
        assert opened.add_spans("window", by_frame, tier="Head") == 1
        assert [opened.add_spans(None, table) for _ in range(2)] == [2, 0]
        assert shown(opened, "window") == [("Head (Ana)", 1, 2, "nod"), ("Hands", 3, 4, "wave")]
        with pytest.raises(CueLensError, match="outside mid, which lasts 5 s"):
            opened.add_spans("mid", [{"start": 0, "end": 1, "label": "in"}, {"start": 7, "end": 8, "label": "out"}])
        with pytest.raises(CueLensError, match="No span has the id"):
            opened.delete_spans([*opened.spans(), "nonsense"])
        assert opened.delete_spans(opened.spans("early")) == 1
        opened.rename_tier("Hands", "Arms")
        opened.delete_tier("Head (Ana)")
        (span,) = opened.spans()
        assert opened.tiers() == ["Arms"]
        assert list(span.values())[:6] == ["mid", "Arms", 3, 4, "wave", "tester"]
