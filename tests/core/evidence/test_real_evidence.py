"""With a real model, the words of an open answer rest on the frame that shows them."""

import numpy as np

from cuelens.core.importing import import_files
from tests.support.cues import Commands
from tests.support.footage import write_frames
from tests.support.studies import MODEL


def test_a_real_models_open_answer_rests_on_the_frame_with_the_cue(path, write, capsys):
    frames = np.full((2, 192, 256, 3), 235, np.uint8)
    down, across = np.indices(frames.shape[1:3])
    frames[1, np.hypot(down - 96, across - 128) < 50] = (30, 60, 230)
    write_frames(path.with_name("clip.mp4"), frames, 2)
    questions = write("q.csv", "id,video,question,answer\nq,clip.mp4,What colour is the circle?,Blue\n")
    import_files(path, [questions, write("theirs.csv", "id,response,frames\nq,Blue.,0 1\n")])
    empty, cue = Commands(path, capsys)("evidence", "q", "--model", MODEL)
    assert cue["part"] == "frame 1" and cue["stand_in"] and cue["effect"] > max(empty["effect"], 0)
