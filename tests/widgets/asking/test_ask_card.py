"""The Ask card, with a real local model."""

from cuelens.core.study import Study
from tests.support.driving import go_to, lane_titles, press
from tests.support.studies import MODEL

WAIT = 600_000


def test_a_real_models_reply_streams_in_is_pinned_and_can_be_cancelled(window, sample, qtbot):
    ask = window.answers.ask
    ask.model.setCurrentText(MODEL)
    ask.frames.setValue(1)
    go_to(window, "why")
    pieces = []
    ask.streamed.connect(pieces.append)
    press(window, "A")
    qtbot.waitUntil(lambda: not ask.asking, timeout=WAIT)
    card = window.answers.cards[-1]
    assert card.run.name == "SmolVLM2-256M 1 frame", ask.text.toPlainText()
    assert len(set(pieces)) > 1
    assert pieces[-1].strip() == card.reply.toPlainText()
    assert card.run.name in lane_titles(window)

    ask.frames.setValue(64)
    press(window, "A", "A")
    assert "Cancelled" in ask.text.toPlainText()
    with Study(sample) as study:
        assert [row["frames"] for row in study.rows() if row["run"].startswith("Smol")] == [[50]]
