"""The lane of a run's frames counts those in the interval as queries do."""

from tests.core.query.test_seen_frames import counts, measure
from tests.support.reviewing import revise
from tests.support.windows import settle


def test_the_lane_and_the_catalog_agree_also_after_the_interval_changes(open_window, study):
    measure(study)
    window = open_window(study.path)

    def in_lane(row):
        window.selection.select(row, play=False)
        settle(window)
        (lane,) = (lane for lane in window.stage.timeline.lanes if lane.title == "alpha")
        return int(lane.about.rpartition("interval: ")[2])

    assert {"count": in_lane(1), "hand": in_lane(2), "tone": in_lane(3)} == counts(study, "alpha")
    assert counts(study, "alpha") == {"count": 4, "hand": 0, "tone": 0}
    revise(study, "hand", start=1.5, end=1.5)
    window.selection.reload()
    assert in_lane(2) == counts(study, "alpha")["hand"] == 1
