""" "Why wrong?" states its time first, adds evidence to the tries, and ends in what was observed."""

from cuelens.core.importing import import_files
from tests.support.cues import FLAGS, WITH_INTERVAL, LookingBackend


def conclusions(rows):
    return [row["observed"] for row in rows if row["step"] == "conclusion"]


def test_a_moment_that_was_never_seen_is_told_from_tries_and_the_sweep(planted):
    cli = planted(WITH_INTERVAL.replace("1,2\n", "1.8,2\n"), frames=[18, 19, 20])
    cli.ask()
    LookingBackend.messages.clear()
    rows = cli("why", "q", *FLAGS)
    count = int(cli.said.removeprefix("cuelens: 7 tries and up to ").partition(" passes to make, in about")[0])
    assert 40 < len(LookingBackend.messages) - 7 <= count
    assert [row["by"] for row in rows if row["step"] == "evidence"] == [None, "frames", "sweep", "words", "regions"]
    said = conclusions(rows)
    assert said[:3] == [
        'The original said "Nothing", which is wrong; asked again, it says the same.',
        "It is right with 16 frames and on the interval only.",
        "It says the same without the video.",
    ]
    assert "It never saw them: none of the frames that it was given lies there." in said
    assert said[-1] == "None of the original's frames lies in the question's interval."


def test_what_the_answer_rests_on_is_named_and_a_stand_in_is_labelled(planted, path, write):
    cli = planted(frames=[17])
    import_files(path, [write("other.csv", "id,response\nq,B\n")])
    said = conclusions(cli("why", "q", *FLAGS, "--by", "frames", "--by", "parts"))
    assert "has no track that says where people are" in cli.said.splitlines()[0]
    assert said[0] == "looker is a stand-in: this is how it behaves, not what the original relied on."
    assert said[-1].endswith("The frames were not recorded, so they were spread evenly.")
    assert said[-2] == 'Its probability of "A square" falls most without frame 17 (at 00:01.70), by 80 in 100.'


def test_another_models_evidence_stays_out_of_the_sentences(planted):
    cli = planted(frames=[17])
    cli.ask()
    cli.evidence("frames")
    LookingBackend.messages.clear()
    said = conclusions(cli("why", "q", "--backend", "looking", "--model", "stubborn", "--no-evidence"))
    assert len(LookingBackend.messages) == 6 and "6 tries to make, in about" in cli.said
    assert said[1:] == [
        'The original said "A square", which is right; the stand-in says "Nothing", which is wrong.',
        "Its answer stays the same without the video, with 2 frames, with 16 frames, when mirrored and with the "
        "options shuffled.",
    ]
