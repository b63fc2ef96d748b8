import numpy as np
import pytest

from cuelens.core.search.moments import WORDS, best_moments, without_lead_in
from cuelens.core.search.picture_index import FrameVectors


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("The video shows a  cat.", "a cat."),
        ("In this clip, two men dance", "two men dance"),
        ("[Video description]: The video captures that a taxi turns", "a taxi turns"),
        ("the video game is on a screen", "the video game is on a screen"),
        ("A man shows the video", "A man shows the video"),
    ],
)
def test_only_a_lead_in_is_taken_off(text, kept):
    assert without_lead_in(text) == kept


def test_a_moment_lasts_while_its_frames_score_about_as_well_and_ends_at_a_damaged_one():
    scores = np.float32([0.0, 0.17, 0.2, 0.18, 0.12, 0.0, 0.07, np.nan, 0.06, 0.0])
    first, second = best_moments(FrameVectors(1, 5.0, 25.0, np.zeros((10, 1))), scores, WORDS, 2)
    assert (first.start, first.end, first.time, first.is_weak, first.view) == (7, 13, 10, False, 1)
    assert (second.start, second.end, second.is_weak) == (17, 19, True)
