"""What Two runs says about how two runs were made differently."""

import json

import pytest

from cuelens.core.analysis.data import AnalysisRequest
from cuelens.core.analysis.registry import analyse, run_analysis
from cuelens.core.analysis.table_text import as_markdown
from cuelens.core.importing import import_files
from cuelens.core.inference.asking import ask
from cuelens.core.inference.setup import Setup
from cuelens.core.study import Study, run_changes
from tests.core.query.test_seen_frames import measure
from tests.support.asking import QUIET
from tests.support.clips import write_clip
from tests.support.reviewing import revise

SIZE = 12
OPTIONS = ("left", "right", "1", "a left turn")
RULE = "Answer with the letter."


def question(number):
    return f"Which way does dancer {number} turn?"


def prompt(number, before="", after=RULE, options=OPTIONS, style="{}. {}"):
    lines = [style.format(letter, text) for letter, text in zip("ABCD", options, strict=True)]
    return "\n".join(filter(None, [before, question(number), *lines, after]))


def lines_of(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def answers(reply=lambda _: "A", count=SIZE, **columns):
    """Each column is a value, or a function of the question's number."""
    return lines_of(
        {"id": f"q{number}", "response": reply(number)}
        | {name: value(number) if callable(value) else value for name, value in columns.items()}
        for number in range(count)
    )


@pytest.fixture
def compared(study_of):
    """Imports two runs' answers, and returns the open study."""
    questions = lines_of(
        {"id": f"q{number}", "question": question(number), "choices": OPTIONS, "answer": "A"}
        | {"video": f"clip{number // 2}.mp4", "start": 0.5 * (number % 2), "end": 0.5 * (number % 2) + 0.45}
        for number in range(SIZE)
    )
    opened = []

    def compared(first, second, names=("m-one", "m-two")):
        files = {"q.jsonl": questions, f"{names[0]}.jsonl": first, f"{names[1]}.jsonl": second}
        opened.append(Study(study_of(files)))
        return opened[0]

    yield compared
    for study in opened:
        study.close()


def tables_of(study, **request):
    runs = tuple(run.name for run in study.catalog.runs[-2:])
    return {table.name: table for table in run_analysis(study, "pair", AnalysisRequest(runs=runs, **request))}


def counts_in(table):
    return {line.name: len(line.cells[0].questions) for line in table.lines}


def settings_of(study):
    return {entry["setting"]: entry for entry in tables_of(study)["settings"].entries}


def compared_values(entry):
    return entry["status"], entry["value"], entry["other_value"]


# Settings


def lmms_log(write, stamp, arguments, generation="", commit="55057fb", adapter="llava_onevision"):
    task = {"dataset_kwargs": {"token": True}, "doc_to_text": f"<function to_text at 0x7b{stamp[-4:]}>"}
    task["generation_kwargs"] = {"max_new_tokens": 16, "temperature": 0.0, "until": ["\n\n"]}
    config = {"model": adapter, "model_args": arguments, "gen_kwargs": generation}
    write(f"{stamp}_results.json", json.dumps({"configs": {"dance": task}, "config": config, "git_hash": commit}))
    rows = ({"doc_id": at, "target": "A", "filtered_resps": ["A"], "input": prompt(at)} for at in range(SIZE))
    return write(f"{stamp}_samples_dance.jsonl", lines_of(rows))


def test_a_harnesss_settings_differ_or_are_implied_or_not_recorded(path, write):
    first = lmms_log(write, "20260101_000001", "pretrained=org/m")
    second = lmms_log(
        write, "20260101_000002", "pretrained=org/m,max_frames_num=8,max_pixels=200", "temperature=0.7", "9a"
    )
    import_files(path, [first, second])
    with Study(path) as study:
        settings = settings_of(study)
        assert {name: compared_values(entry) for name, entry in settings.items() if entry["status"] != "same"} == {
            "temperature": ("differs", "0", "0.7"),
            "harness_version": ("differs", "55057fb", "9a"),
            "frames": ("implied", "32", "8"),
            "max_pixels": ("not_recorded", None, "200"),
        }
        assert (settings["frames"]["origin"], settings["frames"]["other_origin"]) == ("harness", "recorded")
        assert compared_values(settings["max_tokens"]) == ("same", "16", "16")
        run_changes.describe(study, study.catalog.runs[0], {"frames": 4})
        assert compared_values(settings_of(study)["frames"]) == ("differs", "4", "8")


def test_a_recorded_limit_differs_even_if_its_rate_is_only_implied(path, write):
    logs = [
        lmms_log(write, f"20260101_0000{limit}", f"max_frames_num={limit}", adapter="llava_vid") for limit in (16, 64)
    ]
    import_files(path, logs)
    with Study(path) as study:
        (line,) = tables_of(study)["settings"].lines
    assert [cell.text for cell in line.cells[1:]] == ["1 a second, at most 64 (rate implied by the harness)", "Differs"]


def test_two_calls_of_one_command_have_nothing_that_differs(path, write):
    import_files(path, [lmms_log(write, stamp, "pretrained=org/m") for stamp in ("20260101_000001", "20260101_000002")])
    with Study(path) as study:
        tables = tables_of(study)
    assert "Nothing that is recorded differs" in tables["pair"].note and "resolution" in tables["pair"].note
    assert "the same on all 12" in tables["prompts"].note and not tables["causes"].lines


def test_no_key_reaches_the_study_or_a_table(path, write):
    arguments = "pretrained=org/m,api_key=hunter{0},base_url=https://me:hunter{0}@example.org/v1?key=hunter{0}"
    import_files(path, [lmms_log(write, f"20260101_00000{number}", arguments.format(number)) for number in (1, 2)])
    with Study(path) as study:
        assert settings_of(study)["base_url"]["value"] == "https://example.org/v1"
    assert b"hunter" not in path.read_bytes()


def test_a_tables_columns_are_settings_if_they_are_named_so_or_never_vary(compared):
    first = answers(temperature="0.0", gpu="A100", seconds=str, api_key="hunter1", max_new_tokens=16)
    second = answers(
        temperature=0, gpu="H100", seconds=str, api_key="hunter2", max_tokens=lambda at: 16 if at > 2 else 64
    )
    study = compared(first, second)
    settings = settings_of(study)
    assert compared_values(settings["temperature"]) == ("same", "0", "0")
    assert compared_values(settings["gpu"]) == ("differs", "A100", "H100")
    assert (*compared_values(settings["max_tokens"]), settings["max_tokens"]["questions"]) == ("differs", "16", "64", 3)
    assert "seconds" not in settings and "hunter" not in "".join(map(as_markdown, tables_of(study).values()))


def test_what_only_a_name_says_is_marked_as_implied(compared):
    settings = settings_of(compared(answers(), answers(), names=("a-7B_32frame", "a-7b_1fps")))
    assert compared_values(settings["frames"]) == ("implied", "32", "1 a second")
    assert (settings["frames"]["origin"], settings["model"]["status"]) == ("name", "same")


def test_runs_that_were_asked_here_differ_in_what_was_chosen(study, runner, served):
    for choices in ({"frames": 2}, {"frames": 2, "sampling": "start", "shuffle_options": True, "max_tokens": 40}):
        ask(study, runner, Setup(served, **choices), 1, QUIET)
    differing = {name for name, entry in settings_of(study).items() if entry["status"] != "same"}
    assert differing == {"sampling", "variant", "max_tokens"}
    tables = tables_of(study)
    assert counts_in(tables["prompts"]) == {"Lists the options in another order": 1}
    assert counts_in(tables["frame_changes"]) == {"As many frames, but other ones": 1}
    assert not any(entry["kind"] == "same_reply" for entry in tables["causes"].entries)


def test_runs_without_a_shared_question_still_have_their_settings_compared(compared):
    second = "".join(answers(temperature=1).splitlines(keepends=True)[6:])
    study = compared(answers(count=6, temperature=0), second)
    assert compared_values(settings_of(study)["temperature"]) == ("differs", "0", "1")


def test_people_have_no_settings_to_compare(study):
    assert set(analyse(study, "pair", runs=["people", "judged"])) == {"pair", "groups"}


# Prompts

WORDS = ("Hello there.", "Mind the step!", "So we begin.", "Left, I said.", "Again? Fine.", "That was it.")


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (lambda at: prompt(at, after=f"{RULE} Think first."), "Adds “Think first.” after the question"),
        (lambda at: prompt(at, after=""), f"Removes “{RULE}” after the question"),
        (lambda at: prompt(at, after="Answer with A or B."), f"“{RULE}” becomes “Answer with A or B.”"),
        (
            lambda at: prompt(at, options=OPTIONS[1 + at % 3 :] + OPTIONS[: 1 + at % 3]),
            "Lists the options in another order",
        ),
        (lambda at: prompt(at, style="({}) {}"), "Options written as “A. … ⏎ B. …” become “(A) … ⏎ (B) …”"),
        (lambda at: prompt(at, f"Subtitles:\n{WORDS[at // 2]}"), "Adds “Subtitles: …” before the question"),
        (lambda at: prompt(at, f"The clip lasts {at} s."), "Adds “The clip lasts …” before the question"),
        (
            lambda at: prompt(at, WORDS[at // 2]),
            "Text that varies. For example: Adds “Hello there.” before the question",
        ),
        (lambda at: prompt(at).replace("Which way", "Where"), "Words the question differently"),
        (lambda at: prompt(at).replace("turn?\n", "turn?\n\n"), "Only spaces or line breaks differ"),
    ],
)
def test_a_change_of_the_template_is_one_edit_on_all_questions(compared, second, expected):
    table = tables_of(compared(answers(prompt=prompt), answers(prompt=second)))["prompts"]
    assert counts_in(table) == {expected: SIZE}


def test_a_changed_word_is_found_in_a_sentence_that_varies(compared):
    runs = (answers(prompt=lambda at, count=count: prompt(at, f"Of {at} s, see {count} frames.")) for count in (8, 32))
    assert counts_in(tables_of(compared(*runs))["prompts"]) == {"“8” becomes “32”": SIZE}


def test_each_edit_opens_its_questions_with_the_scores_there(compared):
    def second(at):
        return None if at == 11 else prompt(at, "Look closely." if at < 4 else "", "" if at in (3, 4) else RULE)

    table = tables_of(compared(answers(prompt=prompt), answers(lambda at: "B" if at < 3 else "A", prompt=second)))[
        "prompts"
    ]
    assert {line.name: line.cells[0].questions.tolist() for line in table.lines} == {
        "The same prompt": [5, 6, 7, 8, 9, 10],
        "Any difference": [0, 1, 2, 3, 4],
        "Adds “Look closely.” before the question": [0, 1, 2, 3],
        f"Removes “{RULE}” after the question": [3, 4],
    }
    added = next(entry for entry in table.entries if entry["kind"] == "adds")
    assert (added["added"], added["difference"], added["gap"]) == ("Look closely.", 0.75, 0.25)
    assert "differ on 5 of the 11 shared questions for which both recorded one" in table.note


def test_prompts_that_one_run_lacks_are_not_said_to_be_the_same(compared):
    tables = tables_of(compared(answers(prompt=prompt), answers()))
    assert tables["prompts"].note == "m-two did not record its prompts." and "prompts" in tables["pair"].note


# Frames


def test_frames_are_compared_by_count_by_number_and_by_the_interval(compared, tmp_path):
    for number in range(SIZE // 2):
        write_clip(tmp_path / f"clip{number}.mp4", 10, rate=10)
    second = ("1 2", "1 2", "2 1", "1 8", "1 2 3", "", *["1 2"] * 6)
    study = compared(answers(frames="1 2"), answers(frames=second.__getitem__))
    assert "Measure the clips" in tables_of(study)["frames"].note
    measure(study)
    tables = tables_of(study)
    kinds = {entry["kind"]: entry["questions"] for entry in tables["frame_changes"].entries}
    assert kinds == {"same": 8, "order": 1, "other": 1, "count": 1, "video": 1} | {
        "only_other_in_interval": 1,
        "neither_in_interval": 4,
    }
    first = tables["frames"].entries[0]
    assert (first["frames"], first["in_interval"], first["missed_interval"]) == (2, 1, 6)


def test_frames_from_a_rule_need_the_videos_unless_the_rules_are_equal(compared, tmp_path):
    write_clip(tmp_path / "clip0.mp4", 10, rate=10)
    study = compared(answers(), answers())
    for run in study.catalog.runs:
        run_changes.describe(study, run, {"frames": 2, "sampling": "middle"})
    assert counts_in(tables_of(study)["frame_changes"]) == {"The same frames": SIZE}
    run_changes.describe(study, study.catalog.runs[1], {"sampling": "lmms-eval"})
    assert "Measure the clips" in tables_of(study)["frame_changes"].note
    measure(study)
    tables = tables_of(study)
    assert counts_in(tables["frame_changes"]) == {"As many frames, but other ones": 2}
    assert "frames 2, 7 and the second frames 0, 9" in tables["frame_changes"].note
    assert [entry["reconstructed"] for entry in tables["frames"].entries] == [2, 2]


# The rest


def test_other_causes_of_a_gap_are_each_counted(compared):
    replies = {0: "A", 1: "The answer is A.", 2: "Hmm.", 3: "Looking at the frames, the answer is", 4: ""}
    second = answers(lambda at: replies.get(at, "A"), count=10, correct=lambda at: at > 4)
    tables = tables_of(compared(answers(correct=True), second))
    found = {(entry["kind"], entry["of"]): (entry["questions"], entry["gap"]) for entry in tables["causes"].entries}
    assert found == {
        ("unshared", "m-one"): (2, None),
        ("same_reply", None): (1, 0.1),
        ("same_option", None): (1, 0.1),
    } | {(kind, "m-two"): (1, 0.1) for kind in ("unparsed", "cut_off", "failed")}
    assert "different sets of questions. The same answer got different verdicts on 2" in tables["pair"].note


def test_answers_to_another_revision_are_named(compared, runner, served):
    study = compared(answers(), answers())
    revise(study, "q0", text="Who bows?")
    ask(study, runner, Setup(served, frames=0), 1, QUIET)
    entries = tables_of(study)["causes"].entries
    assert {("revision", None), ("stale", "m-two")} <= {(entry["kind"], entry["of"]) for entry in entries}


def test_a_reviewers_or_a_files_verdicts_are_told_from_the_rules(compared):
    settings = settings_of(compared(answers(correct=True, judge="gpt-4o"), answers()))
    assert compared_values(settings["verdicts"]) == ("differs", "recorded", "rules")
    assert compared_values(settings["scorer"]) == ("not_recorded", "gpt-4o", None)
