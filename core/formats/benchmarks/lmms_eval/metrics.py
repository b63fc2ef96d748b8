"""What each metric of lmms-eval's video tasks says of one reply, as the task's own code defines it.

A sample has a key for each metric. Its value is a number, or an object that holds a verdict or only the makings of
one. A metric that is not listed here gives no verdict, since one field name means different things in different tasks.
"""

import string
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from cuelens.core.formats.benchmarks import harness_verdicts as verdicts
from cuelens.core.formats.tables.table import cell_text
from cuelens.core.records import Verdict

from . import guesses

Record = Mapping[str, Any]  # a metric's object
VALUE = "value"  # the field under which a bare number is looked up


class Rule(NamedTuple):
    fields: tuple[str, ...]  # that it needs
    read: Callable[[Record], Verdict | None]
    reference: str = ""  # the field with the reference, which is surer than the sample's target
    counts: bool = False  # options are given by their position, from 0
    is_open: bool = False  # "None" or "N/A" may be a real reference
    note: str = ""  # for the report
    has_judge: bool = False


class Metric(NamedTuple):
    key: str
    rule: Rule
    parser: guesses.Parser | None = None  # if it guesses
    # Where tasks share a key: a part of this task's name, or a field that only its samples have. Either will do.
    task: str = ""
    telltale: str = ""


def letter_at(position: Any) -> str | None:
    text = cell_text(position).strip()
    return string.ascii_uppercase[int(text)] if text.isascii() and text.isdecimal() and int(text[:9]) < 26 else None


def _reading(pick: Any, counts: bool = False) -> str | None:
    if counts:
        return letter_at(pick)
    text = cell_text(pick).strip().upper()
    return text if len(text) == 1 and text in string.ascii_uppercase else None


def _binary(
    field: str = VALUE, pick: str = "", reference: str = "", counts: bool = False, is_open: bool = False
) -> Rule:
    def read(record: Record) -> Verdict | None:
        return verdicts.from_binary(record[field], _reading(record.get(pick), counts) if pick else None)

    return Rule((field,), read, reference, counts, is_open)


def _share(field: str = VALUE, reference: str = "") -> Rule:
    """Partial credit from 0 to 1, such as the relative accuracy of a number."""
    return Rule((field,), lambda record: verdicts.from_mark(record[field], 1), reference, note=verdicts.marks_note(1))


def _marks(field: str, top: int, least_right: int | None = None) -> Rule:
    def read(record: Record) -> Verdict | None:
        found = verdicts.from_mark(record[field], top, least_right, cell_text(record.get("review")))
        return found and _with_failed_review(found, record)

    return Rule((field,), read, is_open=True, note=verdicts.marks_note(top, least_right), has_judge=True)


def _judged(field: str, right_word: str = "yes") -> Rule:
    def read(record: Record) -> Verdict | None:
        reason = cell_text(record.get("reason") or record.get("review"))
        found = verdicts.from_judge(record[field], right_word, record.get("score"), reason)
        return found and _with_failed_review(found, record)

    return Rule((field,), read, is_open=True, has_judge=True)


def _with_failed_review(found: Verdict, record: Record) -> Verdict:
    """A failed call to the judge is stored as a mark of 0. Tasks that keep the judge's words show that it had none."""
    words = record.get("reason", record.get("review"))
    if found.score == 0 and words in ("", "Failed to Get a Proper Review."):
        return found._replace(fault="the call to the judge failed")
    return found


def _compared(
    pick: str,
    reference: str,
    counts: bool = False,
    agree: Callable[[str, str], bool] = lambda said, right: said.casefold() == right.casefold(),
) -> Rule:
    """The harness stores what it read and the reference, and compares them only when it adds up its figures."""

    def read(record: Record) -> Verdict:
        right = agree(cell_text(record[pick]), cell_text(record[reference]))
        return verdicts.verdict(right, _reading(record[pick], counts))._replace(derived=True)

    return Rule((pick, reference), read, reference, counts)


def _rating(record: Record) -> Verdict | None:
    """TempCompass and VITATECS ask a judge about the replies that their rules cannot read."""
    words = cell_text(record.get("chatgpt_response") or record.get("chatgpt-reasoning"))
    if record["rating"] == -1 or (record.get("match_success") is False and not words):
        return verdicts.judge_failed("its rules could not read the reply, and the judge gave no verdict")
    return verdicts.from_binary(record["rating"], None, words)


def _mmmu(record: Record) -> Verdict | None:
    """An open question's reply is stored as a list of possible answers, which is not read here."""
    return _PARSED.read(record) if isinstance(record["parsed_pred"], str) else None


def _temporalbench(record: Record) -> Verdict | None:
    """The reply's first character is its letter. The captioning task has the same key, and no right or wrong."""
    return _FIRST_LETTER.read(record) if len(cell_text(record["GT"])) == 1 else None


_PICKED = _compared("pred_answer", "answer")
_PARSED = _compared("parsed_pred", "answer")
_FIRST_LETTER = _compared("pred", "GT", agree=lambda said, right: said[:1].casefold() == right.casefold())
_EGOSCHEMA = _compared("pred", "ground_truth", counts=True)
_SCORE = _binary("score", "pred_answer", "answer")
_MRA = "MRA:.5:.95:.05"

# The first that fits a sample is taken.
METRICS = (
    # The harness's own metrics, which any task may use.
    Metric("exact_match", _binary(counts=True), guesses.NEXTQA, task="nextqa"),
    Metric("exact_match", _binary(is_open=True)),
    Metric("acc", _binary(is_open=True)),
    Metric("acc_score", _binary(is_open=True)),
    Metric("acc_score", _share()),
    # A verdict of 1 or 0.
    Metric("accuracy", _binary(), task="hdepic"),
    Metric("accuracy", _binary(), task="vsisuper"),
    Metric("accuracy", _binary("correct", "pred_answer", "answer", is_open=True), telltale="eval_method"),  # MMVU
    Metric("accuracy", _binary("correct", "pred_id", "answer_id", counts=True), telltale="pred_id"),  # Perception Test
    Metric("accuracy", _binary("overall"), guesses.SITEBENCH, telltale="total"),
    Metric("av_odyssey_score", _binary("score"), guesses.WORLDSENSE),
    Metric("av_speakerbench_score", _binary("score"), guesses.AV_SPEAKERBENCH),
    Metric("binary_acc", _binary("correct", reference="ground_truth"), telltale="question_key"),  # VideoNet
    Metric("cgbench_accuracy", _SCORE),
    Metric("cinepile_accuracy", _binary("correct", reference="answer")),
    Metric("cover_accuracy", _SCORE),
    Metric("exact_match", _binary("score", is_open=True), telltale="gt_primary"),  # PushupBench
    Metric("intphys2_accuracy", _binary()),
    Metric("lvbench_score", _binary()),
    Metric("mcq_acc", _binary("correct", "model_prediction", "ground_truth"), telltale="question_key"),  # VideoNet
    Metric("MCQ_ACC", _binary()),  # VSTAT
    Metric("minerva_acc", _SCORE, guesses.MINERVA),
    Metric("mmou_accuracy", _binary("score", reference="gt")),
    Metric("mmr_v_overall_accuracy", _SCORE),
    Metric("motionbench_acc", _binary("score")),
    Metric("mvbench_accuracy", _binary("score", "pred_answer", "gt_answer")),
    Metric("neptune_acc", _binary("is_correct", "parsed_pred", "gold")),
    Metric("obo", _binary(is_open=True)),  # a count that is off by one at most
    Metric("overall_accuracy", _binary("score"), task="mmsivideo"),
    Metric("Overall_Exact_Accuracy", _binary()),  # Physical Conflict
    Metric("perceptioncomp_accuracy", _binary("score"), guesses.NEXTQA),
    Metric("plm_fgqa_scores", _binary("accuracy")),
    Metric("plm_sgqa_scores", _binary("success", is_open=True)),
    Metric("scivideobench_acc", _binary("correct", "pred_answer", "answer"), guesses.SCIVIDEOBENCH),
    Metric("single_accuracy", _binary("rating", "prediction_idx", "answer_idx", counts=True)),  # MVP
    Metric("sis_bench_overall_accuracy", _binary("score", "predicted_answer", "answer")),
    Metric("tomato_score", _binary("score", counts=True), guesses.WORLDSENSE),
    Metric("tvbench_acc", _binary()),
    Metric("vcrbench_accuracy", _binary("score", is_open=True)),
    Metric("video_holmes_accuracy", _binary("score"), guesses.NEXTQA),
    Metric("videoevalpro_mcq_score", _binary("correct", "parsed_prediction", "answer")),
    Metric("videoevalpro_score", _binary("judge_result", is_open=True)),
    Metric("videomme_perception_score", _SCORE),
    Metric("videomme_v2_overall_acc", _SCORE),
    Metric("vrbench_score", _binary("score", "parsed_prediction", "answer"), telltale="parsed_prediction"),
    Metric("worldsense_score", _binary("score"), guesses.WORLDSENSE),
    *(
        Metric(key, rule)
        for key in ("vsibench_overall", "vsibench_score")
        for rule in (_binary("accuracy", reference="ground_truth"), _share(_MRA, "ground_truth"))
    ),
    Metric("accuracy", Rule(("rating",), _rating), telltale="match_success"),  # VITATECS
    Metric("avg_accuracy", Rule(("rating",), _rating, is_open=True)),  # TempCompass
    # What was read from the reply, beside the reference.
    Metric("acc", _PARSED, guesses.LEMONADE, telltale="QID"),
    Metric("acc", _PARSED, guesses.FALCONBENCH, task="falconbench"),
    Metric("accuracy", _compared("pred_id", "answer_id", counts=True)),  # Perception Test, by likelihood
    Metric("accuracy", _PICKED, task="lsdbench"),
    Metric("back_real_acc", _compared("response", "ground_truth", agree=lambda said, right: right in said)),  # OVO
    Metric("egoplan_mcq_accuracy", _compared("pred_answer", "golden_choice_idx")),
    Metric("egotaskqa_accuracy", _compared("pred_answer", "ground_truth")),
    Metric("lvb_acc", _PARSED, guesses.LONGVIDEOBENCH),
    Metric("mlvu_percetion_score", _PICKED),
    Metric("mmmu_acc", _PARSED._replace(read=_mmmu), guesses.MMMU),
    Metric("mmworld_accuracy", _PICKED),
    Metric("paibench_u_perception_score", _PICKED, guesses.LONGVIDEOBENCH),
    Metric("score", _EGOSCHEMA, guesses.EGOSCHEMA, task="egoschema", telltale="submission"),
    Metric("temporalbench_score", _FIRST_LETTER._replace(read=_temporalbench)),
    Metric("timescope_perception_score", _PICKED),
    Metric("videomathqa_perception_score", _PICKED),
    Metric("videomme_percetion_score", _PICKED),
    Metric("videomme_perception_score", _PICKED),
    Metric("videott_perception_score", _PICKED),
    # A judge's word, with its mark.
    Metric("gpt_eval_accuracy", _judged("Correctness")),  # ActivityNet-QA
    Metric("gpt_eval_accuracy", _judged("correctness", "correct")),  # CVRR
    Metric("gpt_eval_score", _judged("Correctness")),
    Metric("gpt_eval_score", _judged("correctness", "correct")),
    Metric("gpt_eval_acc", _judged("acc")),  # MovieChat
    Metric("gpt_eval_score_acc", _judged("acc")),  # FALCONBench
    # A mark alone.
    Metric("gpt_eval_score", _marks("score", 5), task="videodc", telltale="review"),
    Metric("gpt_eval_score_correctness", _marks("score", 5)),  # Video-ChatGPT
    Metric("gpt_eval_score_temporal", _marks("score", 5)),
    Metric("videott_open_ended_score", _marks("correctness", 5, least_right=3)),
    Metric("mra", _share(), task="vsisuper"),
    Metric("Numeric_MRA", _share()),  # VSTAT
    Metric("overall", _share("score"), task="osibench"),
    Metric("overall_acc", _share("acc", "ground_truth"), task="revsi", telltale="object_counting_acc"),
)
