import numpy as np

from cuelens.viewers.common import theme
from tests.support.clips import pixels, write_clip
from tests.support.driving import lane_titles, press, seek
from tests.support.hand_tracks import hands_at, write_hands
from tests.support.scenes import add_clip, view


def painted(window, side):
    """Returns where across the picture, from 0 to 1, each pixel in a side's colour is."""
    video, ink = window.stage.video, theme.colour(side).getRgb()[:3]
    _, columns = np.nonzero(np.abs(pixels(video.grab().toImage()).astype(int) - ink).max(axis=-1) < 12)
    return (columns - video.picture_rect().left()) / video.picture_rect().width()


def test_hands_are_drawn_while_they_are_seen_and_the_close_up_follows_each_in_turn(open_window, tmp_path):
    hands = write_hands(tmp_path / "h.h5", hands_at("Wearer", (0.3, 0.4), (0.6, 0.4), end=1))
    video = view(write_clip(tmp_path / "a.mp4", size=(300, 200)))
    window = open_window(add_clip(tmp_path / "s.cuelens", [video], [hands]))
    assert "Hands (Wearer)" in lane_titles(window) and window.stage.body.isVisible()
    seek(window, 29 / 30)
    left, right = painted(window, "left"), painted(window, "right")
    assert abs(left.mean() - 0.3) < 0.02 and abs(right.mean() - 0.6) < 0.02
    enlarged = []
    for _ in range(4):  # the left hand, the right, both, and none
        press(window, "Alt+Z")
        enlarged.append([len(painted(window, "left")) > len(left), len(painted(window, "right")) > len(right)])
    assert enlarged == [[True, False], [False, True], [True, True], [False, False]]
    seek(window, 1)
    assert not len(painted(window, "left"))
