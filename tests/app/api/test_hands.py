"""Estimated hands in a study: as fields, as evidence, as something to crop to or tell a model of, and in exports."""

import numpy as np
import pytest

import cuelens
from cuelens.core.errors import CueLensError
from tests.support.hand_tracks import hands_at, write_hands
from tests.support.people import film

_LEFT, _RIGHT = (0.25, 0.7), (0.75, 0.7)


@pytest.fixture
def study(tmp_path):
    """A clip in which the wearer's left hand is red, and their right hand blue."""
    picture = np.zeros((240, 360, 3), np.uint8)
    picture[148:168, 86:94], picture[148:168, 266:274] = (255, 0, 0), (0, 0, 255)
    film(tmp_path / "cook.mp4", [picture] * 40)
    hands = hands_at("Wearer", _LEFT, _RIGHT, end=3)
    hands.joints[30:, 21:] = hands.sighting.points[30:, 21:] = np.nan
    write_hands(tmp_path / "cook.hands.h5", hands)
    (tmp_path / "questions.csv").write_text("id,video,question,A,B,answer\nq,cook.mp4,Any red?,yes,no,A\n")
    with cuelens.open(tmp_path) as opened:
        yield opened


def sees_red(frames, prompt):
    return "A" if any(((frame[..., 0] > 200) & (frame[..., 2] < 60)).any() for frame in frames) else "B"


def test_hands_become_fields_and_are_not_counted_as_people(study):
    study.measure(no_models=True)
    fields = study.questions()[0]["fields"]
    assert [float(fields[f"clip_{hand}_in_view"]) for hand in ("hand", "left_hand", "right_hand")] == [0.75, 0.75, 0.25]
    assert not fields.get("clip_people")


def test_the_wearers_hands_are_parts_for_evidence(study):
    study.ask(sees_red, run="r", pick=[2, 5])
    rows = study.evidence("q", run="r", by="parts", model=sees_red)
    assert {row["part"]: row["response"] for row in rows} == {"left hand": "B", "right hand": "A"}


def test_frames_are_cropped_to_a_hand(study):
    colours = []

    def model(frames, prompt):
        colours.append(frames[0].mean(axis=(0, 1)))
        return "A"

    study.ask(model, run="left", pick=[2], crop="left hand")
    study.ask(model, run="right", pick=[2], crop="wearer:right-hand")
    assert [colour.argmax() for colour in colours] == [0, 2] and min(colour.max() for colour in colours) > 60
    with pytest.raises(CueLensError, match='no frame among these with "right hand"'):
        study.try_again("q", run="left", pick=[35], crop="right hand")
    with pytest.raises(CueLensError, match="Estimate the faces first"):
        study.try_again("q", run="left", crop="face")


def test_a_model_is_told_when_each_hand_is_seen_and_open(study):
    prompts = []
    study.ask(lambda frames, prompt: prompts.append(prompt) or "A", run="told", frames=1, measurements=True)
    assert "Wearer's right hand: seen 0.0-1.0 s; open 0.0-1.0 s" in prompts[0].splitlines()


def test_a_page_and_a_part_keep_the_hands(study, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    study.export(out / "page.html")
    assert "A hand net" in (out / "page.html").read_text()
    study.export(out / "part.cuelens")
    with cuelens.open(out / "part.cuelens") as part:
        part.measure(no_models=True)
        assert float(part.questions()[0]["fields"]["clip_right_hand_in_view"]) == 0.25
