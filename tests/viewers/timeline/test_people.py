"""Merging, splitting and removing estimated people, by mouse and keys."""

from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from cuelens.core.export.part import write_part
from cuelens.core.merge.merging import merge
from cuelens.core.study import Study, clips, questions
from cuelens.core.tracks import person_corrections
from cuelens.core.tracks.clip_tracks import load_tracks
from tests.support.driving import choose, lane_point, press, seek
from tests.support.estimates import posed, seen, spoken
from tests.support.scenes import add_clip, stored_clip, view

PEOPLE = [seen(1, 0, 1), seen(2, across=0.7), seen(3, 2, 3)]


@pytest.fixture
def video(sample_folder):
    return view(sample_folder / "clips" / "talk.mp4")


def stretches(tracks):
    return {boxes.label: [(round(start, 1), round(end, 1)) for start, end in boxes.spans] for boxes in tracks.boxes}


def test_people_are_merged_split_and_removed_and_each_edit_is_undone(open_window, path, tmp_path, video):
    speech = spoken(tmp_path / "s.vtt", people={"Speaker 1": "p.h5/Person 3"})
    window = open_window(add_clip(path, [video], [posed(tmp_path / "p.h5", PEOPLE), speech]))
    before = stretches(window.scene.tracks)

    press(window, "Ctrl+Shift+W")
    merge_into = QApplication.activePopupWidget().actions()[2].menu().actions()[0].menu().actions()
    assert [(action.text(), action.isEnabled()) for action in merge_into] == [
        ("Person 1", True),
        ("Person 2 (in the picture at the same time)", False),
    ]
    choose(window, "Person 3", "Merge", "Person 1")
    assert stretches(window.scene.tracks) == {"Person 1": [(0, 1), (2, 3)], "Person 2": [(0, 4)]}
    assert window.scene.tracks.speaker_links.title_of("Speaker 1") == "Speaker 1 (Person 1)"

    seek(window, 1.5)
    press(window, "Ctrl+Shift+W")
    choose(window, "Person 2", "Split")
    point = lane_point(window, "People, estimated", 2.5)
    point.setY(point.y() - 6)
    QTest.mouseClick(window.stage.timeline, Qt.MouseButton.RightButton, pos=point)
    choose(window, "Remove the stretch")
    assert stretches(window.scene.tracks) == {"Person 1": [(0, 1)], "Person 2": [(0, 1.5)], "Person 2b": [(1.5, 4)]}

    for _ in range(3):
        press(window, "Ctrl+Shift+W")
        choose(window, "Person", "Remove")
    assert not window.scene.tracks.people
    for _ in range(6):
        press(window, "Ctrl+Z")
    assert stretches(window.scene.tracks) == before
    assert window.scene.tracks.speaker_links.title_of("Speaker 1") == "Speaker 1 (Person 3)"


def test_corrections_made_in_a_part_come_back_with_a_merge_and_move_with_the_track(sample, tmp_path, video):
    file = replace(posed(tmp_path / "p.h5", PEOPLE), offset=0.5)
    add_clip(sample, [video], [file], question="count")
    with Study(sample) as study:
        write_part(study, [1], tmp_path / "part.cuelens")
    with Study(tmp_path / "part.cuelens") as part:
        clip = stored_clip(part.path)
        clips.change_track(part, clip.row, person_corrections.reassigned(clip.tracks[0], "Person 2", "", 1.5))
    with Study(sample) as study:
        merge(study, [tmp_path / "part.cuelens"])
        clip = clips.load(study, questions.load(study.db, [1])[1].clip)
    assert stretches(load_tracks(clip, None))["Person 2"] == [(0.5, 1.5)]
