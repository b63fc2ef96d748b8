"""The window shows a study while another process reads its replies."""

from cuelens.app.window.snapshot import settle
from cuelens.core.query import language
from cuelens.core.study import Study, outcomes, unread_runs


def test_a_study_is_browsed_without_scores_until_its_replies_are_read(open_window, sample, qtbot):
    with Study(sample) as study:
        wrong_count = len(language.select(study.catalog, "wrong:any"))
        with study.transaction():
            for run in study.catalog.runs:
                outcomes.read_later(study.db, run)
    with unread_runs.left_to_background(), Study(sample) as study:
        with study.transaction():  # keeps the reader from storing anything
            window = open_window(sample)
            assert window.reading.isVisible()
            assert window.selection.case.answers
            assert "being read" in window.review.score.text()
            window.query.set_query("wrong:any")
            settle(window)
            assert "still being read" in window.query.problem.text()
        qtbot.waitUntil(lambda: not window.reading.isVisible() and not window.selection.query_error, timeout=60_000)
        assert len(window.selection.rows) == wrong_count < window.selection.total
        qtbot.waitUntil(lambda: "right" in window.review.score.text())
