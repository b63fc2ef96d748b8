"""Evidence finds the frame and the region that an answer rests on, and says so when there is none."""

import numpy as np
import pytest
from PIL import Image

from cuelens.core.evidence.display import EvidenceDisplay
from cuelens.core.evidence.job import EvidenceJob
from cuelens.core.evidence.marks import marks_of
from cuelens.core.evidence.masking import MaskStyle
from cuelens.core.evidence.records import EvidenceKind
from cuelens.core.evidence.stored import current_evidence
from cuelens.core.inference.model import Model
from cuelens.core.study import Study
from tests.support.asking import QUIET, answer_of
from tests.support.cues import QUESTIONS, WITH_INTERVAL, LookingBackend, has_red, mattering
from tests.support.servers import error, with_logprobs


def holds(box, point):
    return box[0] < point[0] < box[2] and box[1] < point[1] < box[3]


@pytest.mark.parametrize("flags", [(), ("--order", "reversed"), ("--shuffle-options",), ("--as-video",)])
def test_only_the_frame_with_the_cue_has_an_effect(planted, flags):
    cli = planted(frames=[17])
    cli.ask(*flags)
    rows = cli.evidence("frames")
    assert len(rows) == 8 and mattering(rows) == ["frame 17"]
    (cue,) = (row for row in rows if row["effect"])
    assert (cue["start"], cue["end"], cue["box"], cue["extracted"]) == (1.7, 1.8, None, "A")
    assert cue["effect"] == pytest.approx(0.8) and not cue["stand_in"]
    assert cue["noise_floor"] == 0.025
    assert 'The largest fall is without frame 17 (at 00:01.70): it says "Nothing"' in cli.said
    assert "13 passes to make" in cli.said.splitlines()[0]
    assert all(len(sent.video["frames"]) == len(sent.pictures) for sent in LookingBackend.messages if sent.video)


def test_any_answer_can_be_shown_without_asking_again(planted):
    cli = planted(frames=[17])
    cli.ask()
    cli.evidence("frames")
    LookingBackend.messages.clear()
    for wanted, effect in (("reference", 0.8), ("a", -0.8), ("A square", 0.8)):
        assert [row["effect"] for row in cli.evidence("frames", "--for", wanted) if row["effect"]] == [effect]
    cli.evidence("regions", "--for", "Z", code=2)
    assert "Choose one of: given, reference, A, B" in cli.said and not LookingBackend.messages
    cli.evidence("frames", "--again")
    assert len(LookingBackend.messages) == 13


@pytest.mark.parametrize("flags", [(), ("--as-video",)])
def test_an_effect_no_larger_than_a_controls_is_nothing(planted, path, runner, flags):
    cli = planted(frames=[17])
    run = cli.ask(*flags)["run"]
    with Study(path) as study:
        answer, model = answer_of(study, "q", run), Model("looker", backend="looking")
        job = EvidenceJob(study, answer, model, EvidenceKind.FRAMES, style=MaskStyle(drops_frames=True))
        *_, evidence = job.run(runner, QUIET)
    assert sorted((mark.raw_effect, mark.effect) for mark in marks_of(evidence)) == [(0.005, 0)] * 7 + [(0.805, 0.805)]
    assert all(len(sent.video["frames"]) == len(sent.pictures) for sent in LookingBackend.messages if sent.video)


def test_another_model_is_labelled_as_a_stand_in(planted):
    cli = planted(frames=[17])
    cli.ask("--model", "stubborn")
    assert not mattering(cli.evidence("frames", "--model", "stubborn")) and "ignores the video" not in cli.said
    assert 'Without the video it still says "Nothing", and gives "Nothing" 90%' in cli.said
    rows = cli.evidence("frames")
    assert all(row["stand_in"] for row in rows) and "looker is a stand-in" in cli.said
    assert "unlike the original" in cli.said


def test_a_cue_in_every_frame_is_not_taken_for_ignoring_the_video(planted):
    cli = planted()
    cli.ask()
    assert not mattering(cli.evidence("frames"))
    assert 'Without the video it says "Nothing"' in cli.said and "No single frame has an effect" in cli.said


@pytest.mark.parametrize(
    ("frames", "model", "sentence"),
    [
        ([10], "looker", "00:00.90 to 00:01.20. It never saw them"),
        ([17], "distracted", "It saw that moment: it gives that answer on frame 17 alone"),
        ([16], "looker", "It was given frames from there, but those alone do not"),
        ([], "looker", 'No stretch of the clip, shown alone, gives the reference, "A square"'),
    ],
)
def test_the_sweep_tells_never_seen_from_misread(planted, frames, model, sentence):
    cli = planted(frames=frames)
    assert cli.ask("--model", model)["verdict"] == "wrong"
    rows = [row for row in cli.evidence("sweep", "--model", model) if row["level"] == 0]
    assert (rows[0]["start"], rows[-1]["end"], len(rows)) == (0, 4, 16)
    assert sentence in cli.said.replace("\ncuelens:", "")


@pytest.mark.parametrize("flags", [(), ("--mirror",), ("--crop", "0.5,0,1,0.6", "--mirror")])
def test_regions_close_in_on_the_cue_where_the_video_has_it(planted, flags):
    cli = planted(at=(0.79, 0.19))
    cli.ask("--frames", 2, *flags)
    rows = cli.evidence("regions")
    assert [row["level"] for row in rows] == sorted(row["level"] for row in rows)
    assert all(holds(row["box"], (0.79, 0.19)) for row in rows if row["effect"])
    assert max(row["level"] for row in rows if row["effect"]) >= (1 if "--crop" in flags else 2)
    assert "14 to 26 passes" in cli.said
    assert cli.evidence("regions") == rows and "Every pass is stored already" in cli.said


def test_a_cue_in_the_very_middle_is_found(planted):
    cli = planted()
    cli.ask("--frames", 1)
    assert mattering(cli.evidence("regions")) == ["centre"]


def test_the_saved_pictures_are_those_that_the_model_received(planted, tmp_path):
    cli = planted(at=(0.2, 0.8))
    cli.ask("--frames", 2, "--mirror")
    LookingBackend.messages.clear()
    cli.evidence("regions")
    cli.evidence("regions", "--pictures", tmp_path / "saved")
    saved = [np.array(Image.open(file)) for file in sorted((tmp_path / "saved").glob("*.png"))]
    assert np.array_equal(saved, [picture for sent in LookingBackend.messages for picture in sent.pictures])


@pytest.mark.parametrize(
    "row", ["answer\nq,clip.mp4,What?,A red square", "labels,answer\nq,clip.mp4,What?,nothing | square,square"]
)
def test_an_answer_without_letters_goes_by_the_likelihood_of_its_words(planted, row):
    cli = planted(f"id,video,question,{row}\n", frames=[17])
    cli.ask()
    for wanted in ("given", "reference"):
        assert [row["effect"] for row in cli.evidence("frames", "--for", wanted) if row["matters"]] == [0.8]
    assert "a likelihood per token of 94%" in cli.said


def test_a_run_without_video_has_no_frames_to_leave_out(planted):
    cli = planted()
    cli.ask("--no-video")
    cli.evidence("frames", code=2)
    assert "answered without the video" in cli.said


@pytest.fixture
def served(planted, server, write):
    """Evidence from a server, for an imported answer."""
    cli = planted(QUESTIONS, frames=[17])
    cli("import", write("theirs.csv", "id,response,frames\nq,B,7 17 27 37\n"))
    cli.by_server = lambda code=0: cli("evidence", "q", "--server", server.url, "--model", "m", code=code)
    return cli


def test_without_probabilities_it_shows_whether_the_answer_changed(served, server):
    server.reply = lambda request: "B" if has_red(request.pictures) else "A"
    rows = served.by_server()
    assert mattering(rows) == ["frame 17"] and {row["effect"] for row in rows} == {None}
    assert sorted(row["changed"] for row in rows) == [False, False, False, True]
    assert "It gives no probabilities" in served.said


@pytest.mark.parametrize("reply", ["B", with_logprobs("B", A=0.3, B=0.7)])
def test_a_server_that_ignores_the_video_is_said_to(served, server, reply):
    server.reply = lambda request: reply
    assert not mattering(served.by_server()) and "The answer ignores the video" in served.said


def test_a_change_that_an_irrelevant_mask_also_causes_is_not_marked(served, server):
    server.reply = lambda request: "A" if any(np.ptp(picture) < 3 for picture in request.pictures) else "B"
    rows = served.by_server()
    assert all(row["changed"] for row in rows) and not mattering(rows)
    assert "Masking something irrelevant also changed the answer" in served.said


def test_a_server_that_takes_no_more_pictures_gets_other_controls(served, server):
    def reply(request):
        if len(request.pictures) > 4:
            return error(400, "At most 4 images may be provided")
        return with_logprobs("B", A=0.2, B=0.8) if has_red(request.pictures) else with_logprobs("A", A=0.7, B=0.3)

    server.reply = reply
    assert [(row["part"], row["effect"]) for row in served.by_server() if row["matters"]] == [("frame 17", 0.5)]


def test_a_failed_pass_gives_no_mark_and_is_all_that_is_made_again(served, server):
    def reply(request):
        return error(400, "Refused") if len(request.pictures) == 4 and not has_red(request.pictures) else "B"

    server.reply = reply
    assert len(served.by_server(code=2)) == 3 and "failed on 1 pass" in served.said
    server.reply = lambda request: "A"
    server.requests.clear()
    assert mattering(served.by_server()) == ["frame 17"] and len(server.requests) == 1


def test_the_sweep_does_not_say_what_was_seen_if_the_frames_are_unknown(planted, write):
    cli = planted(frames=[10])
    cli("import", write("theirs.csv", "id,response\nq,A\n"))
    cli.evidence("sweep")
    assert "00:00.90 to 00:01.20" in cli.said and "not recorded" in cli.said and "never saw" not in cli.said


def test_frames_that_show_the_same_are_also_masked_together_if_they_are_the_interval(planted):
    cli = planted(WITH_INTERVAL, frames=range(10, 20))
    cli.ask()
    assert mattering(cli.evidence("frames")) == []
    assert 'Without the frames in the interval it says "Nothing", and gives "A square" 14%.' in cli.said


@pytest.mark.parametrize(("red", "words"), [(17, "seen"), (16, "partly seen"), (10, "not seen")])
def test_a_stretch_is_called_seen_only_if_its_seen_frames_give_the_answer(planted, path, red, words):
    cli = planted(frames=[red])
    run = cli.ask("--model", "distracted")["run"]
    cli.evidence("sweep", "--model", "distracted")
    with Study(path) as study:
        display = EvidenceDisplay(current_evidence(study, answer_of(study, "q", run)))
    stretches = (each.mark for each in display.marks(EvidenceKind.SWEEP) if not each.mark.omission.level)
    assert [display.seen_words(mark) for mark in stretches if mark.gives_chosen] == [words]
