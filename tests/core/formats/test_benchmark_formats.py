"""Importing the files of MimeQA, HumanVBench, MMLA and its source tables, Data-Juicer, and the clips table."""

import json
import shutil
from dataclasses import replace

import pytest

from cuelens.core.errors import FileError
from cuelens.core.importing import import_files
from cuelens.core.study import Study, clips
from tests.support.reading import clips_of, lines, listed, questions_of, runs_of, scores
from tests.support.reviewing import do

MIME = """file,question,question type,timestamp,answer_1,answer_2
0002.webm,What does he hold?,Grounding the Imagined,"(4.0, 11.5)",A rope,A cord
0002.webm,What does he hold?,Grounding the Imagined,"[20, 25]",A cup,A cup
0002.webm,Is he kind?,Social Judgment,"(1.0, 2.0)",Yes,
"""


def mime_results(*cells, judged=False):
    header, *rows = MIME.splitlines()
    header += ",generated_response,augmented_question" + ",Auto Eval,Auto Eval Explanation" * judged
    return "\n".join([header, *(f"{row},{cell}" for row, cell in zip(rows, cells, strict=True))]) + "\n"


def test_mimeqas_questions_with_one_text_differ_by_interval(write, path):
    video = write("videos/0002.mp4", "")
    import_files(path, [write("annotation_final.csv", MIME), video.parent])
    assert [(q.start, q.end, q.references) for q in questions_of(path)] == [
        (4, 11.5, ("A rope", "A cord")),
        (20, 25, ("A cup",)),
        (None, None, ("Yes",)),
    ]
    assert clips_of(path)["0002"].views[0].path == video


def test_mimeqas_judged_file_adds_verdicts_to_its_prediction_file_and_text_only_is_a_twin(write, path):
    seeing, blind = (f"gpt4o_max-frames_16_text-only_{flag}" for flag in (False, True))
    judged = mime_results("A rope,p,True,Same", "A bat,p,False,No", ",,,", judged=True)
    import_files(path, [write(f"data/{seeing}_annotation_generated.csv", mime_results("A rope,p", "A bat,p", ","))])
    import_files(path, [write(f"data_human/{seeing}_annotation_auto_eval_evaluated.csv", judged)])
    assert listed(path, "run", "verdict") == [(seeing, "right"), (seeing, "wrong"), (seeing, "missing")]
    import_files(path, [write(f"data/{blind}_annotation_generated.csv", mime_results("x,p", "y,p", "z,p"))])
    run = runs_of(path)[seeing]
    assert (run["model"], run["frames"], run["twins"]) == ("gpt4o", 16, [{"run": blind, "differs": "video"}])
    assert "frames" in run["claimed"]


def prompt(words, task="speaking_style", labels="sincere, sarcastic"):
    return (
        f"In this video the speaker says: {words} Based on the text and video, what is it? "
        f"The candidate labels for {task} are: [{labels}]. Give one."
    )


def turns(asked, gold):
    return [{"from": "human", "value": asked}, {"from": "gpt", "value": gold}]


VIDEO, WORDS, GOLD = "/mnt/x/MUStARD_1_162.mp4", "Oh, great.", "speaking_style: sarcastic"
MMLA_QUESTIONS = {
    "MUStARD/test.tsv": f"id\tutterance\tspeaking_style\n1_162\t{WORDS}\tsarcastic\n",
    "elsewhere/test.tsv": f"id\ttext\tlabel\n1_162\t{WORDS}\tSarcastic\n",
    "test_speaking_style.json": json.dumps([{"id": 0, "video": VIDEO, "conversations": turns(WORDS, "sarcastic")}]),
    "test.jsonl": lines([{"query": prompt(WORDS), "response": GOLD, "videos": [VIDEO]}]),
    "f.json": json.dumps([{"id": 0, "videos": [VIDEO], "conversations": turns("<video>" + prompt(WORDS), GOLD)}]),
    "n.json": json.dumps([{"id": 0, "images": VIDEO, "conversations": turns("<image>" + prompt(WORDS), GOLD)}]),
}
MMLA_RESULTS = {
    "a_results.csv": f'Video,Task,Pred,Label\n{VIDEO},speaking_style,"It is\nSARCASTIC.",{GOLD}\n',
    "a_results.tsv": "Video\tPred\tLabel\nMUStARD_1_162.mp4\tsarcastic\tsarcastic\n",
    "a_result.jsonl": lines([{"response": GOLD, "labels": GOLD, "videos": [VIDEO]}]),
}


@pytest.mark.parametrize("results", MMLA_RESULTS)
@pytest.mark.parametrize("name", MMLA_QUESTIONS)
def test_every_shape_of_mmla_gives_the_same_question_and_answer(write, path, name, results):
    import_files(path, [write(results, MMLA_RESULTS[results])])
    import_files(path, [write(name, MMLA_QUESTIONS[name])])
    (question,) = questions_of(path)
    assert (question.key, question.fields["utterance"]) == ("MUStARD/MUStARD_1_162", WORDS)
    assert listed(path, "extracted", "verdict") == [("sarcastic", "right")]


def test_mmlas_own_rule_is_recorded_and_ours_is_final(write, path):
    replies = ("not sarcastic", "sincere or sarcastic", "unsure")
    rows = "".join(f"MUStARD_1_{n}.mp4,{reply},sarcastic\n" for n, reply in enumerate(replies))
    import_files(path, [write("r.csv", "Video,Pred,Label\n" + rows)])
    assert listed(path, "extracted", "verdict", verdicts="recorded") == [
        ("sarcastic", "right"),
        ("multi", "wrong"),
        ("unknown", "wrong"),
    ]
    assert listed(path, "verdict")[1:] == [("wrong",), ("wrong",)]


def test_meld_da_finds_its_speakers_by_the_words_and_never_by_the_numbers(write, path):
    turns = [
        (0, "Ana", "Where did you park the van?"),
        (0, "Ben", "Behind the bakery."),
        (1, "Cy", "Lovely weather."),
    ]
    table = "Utterance,Speaker,Emotion,Dialogue_ID,Utterance_ID\n" + "".join(
        f"{words},{who},neutral,{dialogue},{n % 2}\n" for n, (dialogue, who, words) in enumerate(turns)
    )
    acts = (
        f"id\tutterance\tdialogue_act\n1_0\t{turns[0][2]}\tquestion\n1_1\t{turns[1][2]}\tanswer\n0_0\tHi.\tgreeting\n"
    )
    emotions = f"id\tutterance\temotion\n1154_0\t{turns[2][2]}\tneutral\n1153_0\tSomething else entirely.\tjoy\n"
    files = [write("test_sent_emo.csv", table), write("MELD-DA/test.tsv", acts), write("MELD/test.tsv", emotions)]
    import_files(path, files)
    by_name = clips_of(path)
    assert {name: clip.fields.get("speaker") for name, clip in by_name.items() if name.startswith("MELD")} == {
        "MELD-DA_1_0": "Ana",
        "MELD-DA_1_1": "Ben",
        "MELD-DA_0_0": None,
        "MELD_1154_0": "Cy",
        "MELD_1153_0": None,
    }
    assert by_name["MELD-DA_1_1"].fields["dialogue"] == [
        ["Ana", turns[0][2], False],
        ["Ben", turns[1][2], True],
    ]


def task_file(*questions):
    choices = "Option A: {one}\n\nOption B: {two {or so}}\n\n"
    return lines(
        {"Question_id": name, "Question": text, "choices": choices, "Answer": answer, "Video": f"{text}.mp4"}
        for name, text, answer in questions
    )


def fold(*rows):
    contents = {"A": "one", "B": "two {or so}"}
    return json.dumps(
        [
            {
                "id": n,
                "response": response,
                "proper_option": key,
                "proper_option_content": contents[key],
                "correct": response == key,
            }
            for n, key, response in rows
        ]
    )


@pytest.mark.parametrize("step", [1, -1], ids=["results last", "results first"])
def test_humanvbenchs_tasks_may_share_ids_and_its_folds_may_be_rerun(write, path, step):
    first = fold((1, "B", "A"), (2, "B", "A"), (1, "A", "B"), (2, "B", "A"))
    rerun = fold((1, "B", "B"), (2, "B", "B"), (1, "A", "A"), (2, "B", "A"))
    files = [
        write("Human_Count.jsonl", task_file((1, "Walkers", "A"), (2, "Sitters", "B"))),
        write("Emotion_Recognition.jsonl", task_file((1, "Smiles", "B"), (2, "Frowns", "B"))),
        write("big/fold0_response.json", first + rerun),
        write("big/fold1_response.json", first),
    ]
    for file in files[::step]:
        import_files(path, [file])
    assert sorted(listed(path, "question", "repeat", "verdict")) == [
        ("Emotion_Recognition/1", 0, "right"),
        ("Emotion_Recognition/1", 1, "wrong"),
        ("Emotion_Recognition/2", 0, "right"),
        ("Emotion_Recognition/2", 1, "wrong"),
        ("Human_Count/1", 0, "right"),
        ("Human_Count/1", 1, "wrong"),
        ("Human_Count/2", 0, "wrong"),
        ("Human_Count/2", 1, "wrong"),
    ]
    assert {entry["group"]: entry["run"] for entry in scores(path, by="group")} == dict.fromkeys(
        ("Emotion Perception", "Person Recognition"), "big"
    )


def test_a_fold_that_order_and_references_cannot_place_is_not_joined(write, path):
    tasks = [write(f"{name}.jsonl", task_file((1, name, "A"))) for name in ("Human_Count", "Text2Human")]
    report = import_files(path, [*tasks, write("fold0_response.json", fold((1, "A", "A")))])
    assert listed(path, "verdict") == []
    assert "fit several questions" in report.warnings[0]


META = {
    "human_track_data_path": [[{"bbox_path": "/old/tracks/talk_0.pkl"}]],
    "active_speaker_flag": [[True]],
    "track_video_caption": [[["A man in a cap."]]],
    "speech_ASR": [{"language": "en", "asr": "Hello there."}],
    "speech_emotion": ["<|HAPPY|>"],
}


@pytest.mark.parametrize("apart", [False, True], ids=["in the export", "in a stats file"])
def test_data_juicers_mainline_layout(write, path, tmp_path, apart):
    export, meta = {"videos": ["/old/talk.mp4"], "text": ""}, {"__dj__meta__": META}
    write("in/out.jsonl", lines([export if apart else export | meta]))
    if apart:
        write("in/out_stats.jsonl", lines([meta]))
    import_files(path, [tmp_path / "in"])
    (clip,) = clips_of(path).values()
    assert (clip.fields["transcript"], clip.fields["speech_emotion"]) == ("Hello there.", "happy")
    assert [(t.settings["description"], t.settings["speaking"]) for t in clip.tracks] == [("A man in a cap.", True)]


def test_a_stats_file_of_another_length_is_never_paired(write, path):
    write("out_stats.jsonl", lines([{"__dj__meta__": META}] * 2))
    with pytest.raises(FileError, match="cannot be paired"):
        import_files(path, [write("out.jsonl", lines([{"videos": ["talk.mp4"], "text": ""}]))])


CLIPS = """clip;recording;start;end;view;pose;offset
dip;/old/squat.mp4;1,5;0:03;exo;squat.h5;-0,25
dip;/old/talk.mp4;0,5;2;ego;;
rise;/old/squat.mp4;2;3;;squat.h5;
"""


@pytest.fixture
def windows(write, sample_folder, tmp_path):
    media = shutil.copytree(sample_folder / "clips", tmp_path / "media")
    return [
        write("q.csv", "id,video,question\n1,dip.mp4,How low?\n2,rise,How fast?\n"),
        write("clips.csv", CLIPS),
    ], media


@pytest.mark.parametrize("step", [1, -1], ids=["table last", "table first"])
def test_a_clips_table_makes_windows_of_recordings(path, windows, step):
    files, media = windows
    for file in files[::step]:
        report = import_files(path, [file], media=media)
    assert not report.missing
    by_name = clips_of(path)
    assert list(by_name) == ["dip", "rise"]
    assert [(view.name, view.path.name, view.offset) for view in by_name["dip"].views] == [
        ("exo", "squat.mp4", -1.5),
        ("ego", "talk.mp4", -0.5),
    ]
    poses = [(c.duration, t.offset, t.verified) for c in by_name.values() for t in c.tracks if t.kind == "pose"]
    assert poses == [(1.5, -1.75, True), (1, -2, False)]


def test_a_reviewers_offsets_outlast_a_changed_clips_table(write, path, windows):
    files, media = windows
    import_files(path, files, media=media)
    dip = clips_of(path)["dip"]
    pose = next(track for track in dip.tracks if track.kind == "pose")
    with Study(path) as study:
        do(study, clips.view_change(study, dip.row, replace(dip.views[1], offset=-0.75)))
        clips.change_track(study, dip.row, replace(pose, offset=-1))
    import_files(path, [write("clips.csv", CLIPS + "late;squat.mp4;0;1;;;\n")], media=media)
    dip = clips_of(path)["dip"]
    assert [view.offset for view in dip.views] == [-1.5, -0.75]
    assert [track.offset for track in dip.tracks if track.kind == "pose"] == [-1]
