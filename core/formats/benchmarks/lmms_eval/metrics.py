"""Lists what each metric of lmms-eval's video tasks says of one reply, as the task's own code defines it.

A sample has a key for each metric. Its value is a number, or an object with a verdict or with a prediction and a
reference to compare. A metric that is not listed here gives no verdict, since one field name means different things in
different tasks.
"""

import re
import string
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from cuelens.core.formats.benchmarks import harness_verdicts
from cuelens.core.formats.tables.table import cell_text
from cuelens.core.records import Option, Verdict
from cuelens.core.scoring.kinds.number import RELATIVE_TOLERANCE

MetricRecord = Mapping[str, Any]  # a metric's object in one sample
VALUE = "value"  # the field under which a bare number is looked up
FAILED_JUDGE = "the call to the judge failed"


class ScoringRule(NamedTuple):
    """How to make a verdict of a metric's object."""

    fields: tuple[str, ...]  # those that it needs
    read: Callable[[MetricRecord], Verdict | None]
    reference: str = ""  # the field with the reference, which is surer than the sample's target
    by_position: bool = False  # options are given by their position, from 0
    is_open: bool = False  # "None" or "N/A" may be a real reference
    note: str = ""  # for the report
    has_judge: bool = False
    tolerance: str = ""  # set if the answer is a number: how far off it may be and still be right


class GuessingParser(NamedTuple):
    """A task's parser that picks an option when it finds none in a reply, and keeps no sign that it did.

    Which of its picks were guesses follows from what it searches a reply for.
    """

    letter: str  # a pattern that matches wherever it finds a letter; {letters} stands for the question's own
    fault: str  # says how it guesses when it finds no letter, for the verdict's note
    min_words: int | None = None  # from which length of reply it also searches for the options' texts

    def had_to_guess(self, reply: str, options: tuple[Option, ...]) -> bool:
        """Returns whether the parser finds no option in this reply."""
        for punctuation in ",.!?;:'":
            reply = reply.strip(punctuation)
        letters = "".join(key for key, _ in options) or "A-E"
        if re.search(self.letter.format(letters=f"[{letters}]"), f" {reply} "):
            return False
        if self.min_words is None or len(reply.split()) < self.min_words:
            return True
        return not any(text.lower() in f" {reply.lower()} " for _, text in options)


class Metric(NamedTuple):
    """One metric: its key in a sample, and what its value means."""

    key: str
    rule: ScoringRule
    parser: GuessingParser | None = None
    # Where tasks share a key: a part of this task's name, or a field that only its samples have. Either will do.
    task: str = ""
    identifying_field: str = ""
    pair: Callable[[MetricRecord], str] | None = None  # names the samples that count only together


def letter_at(position: Any) -> str | None:
    """Returns the letter of the option at a position from 0, or None if the value is no such position."""
    text = cell_text(position).strip()
    return string.ascii_uppercase[int(text)] if text.isascii() and text.isdecimal() and int(text[:9]) < 26 else None


def _picked_letter(pick: Any, by_position: bool) -> str | None:
    if by_position:
        return letter_at(pick)
    text = cell_text(pick).strip().upper()
    return text if len(text) == 1 and text in string.ascii_uppercase else None


# The kinds of rule. `field`, `pick` and `reference` name the fields with the score, the option that the harness took
# the reply for, and the right option.


def _binary(
    field: str = VALUE, pick: str = "", reference: str = "", by_position: bool = False, is_open: bool = False
) -> ScoringRule:
    """Returns the rule for a score of 1 or 0."""

    def read(record: MetricRecord) -> Verdict | None:
        reading = _picked_letter(record.get(pick), by_position) if pick else None
        return harness_verdicts.from_binary(record[field], reading)

    return ScoringRule((field,), read, reference, by_position, is_open)


def _share(field: str = VALUE, reference: str = "") -> ScoringRule:
    """Returns the rule for partial credit from 0 to 1."""

    def read(record: MetricRecord) -> Verdict | None:
        return harness_verdicts.from_mark(record[field], 1)

    return ScoringRule((field,), read, reference, note=harness_verdicts.marks_note(1))


def _relative_accuracy(field: str = VALUE, reference: str = "") -> ScoringRule:
    """Returns the rule for a number's mean relative accuracy, which is 1 if the number is within 5%."""
    return _share(field, reference)._replace(tolerance=RELATIVE_TOLERANCE)


def _marks(field: str, top: int, least_right: int | None = None) -> ScoringRule:
    """Returns the rule for a judge's mark from 0 to `top`."""

    def read(record: MetricRecord) -> Verdict | None:
        verdict = harness_verdicts.from_mark(record[field], top, least_right, cell_text(record.get("review")))
        return verdict and _flag_failed_judge(verdict, record)

    return ScoringRule((field,), read, is_open=True, note=harness_verdicts.marks_note(top, least_right), has_judge=True)


def _judged(field: str, right_word: str = "yes") -> ScoringRule:
    """Returns the rule for a judge's word, which may have a mark beside it."""

    def read(record: MetricRecord) -> Verdict | None:
        reason = cell_text(record.get("reason") or record.get("review"))
        verdict = harness_verdicts.from_judge(record[field], right_word, record.get("score"), reason)
        return verdict and _flag_failed_judge(verdict, record)

    return ScoringRule((field,), read, is_open=True, has_judge=True)


def _flag_failed_judge(verdict: Verdict, record: MetricRecord) -> Verdict:
    """A failed call to the judge is stored as a mark of 0. Tasks that keep the judge's words show that it had none."""
    words = record.get("reason", record.get("review"))
    if verdict.score == 0 and words in ("", "Failed to Get a Proper Review."):
        return verdict._replace(fault=FAILED_JUDGE)
    return verdict


def _compared(
    pick: str,
    reference: str,
    by_position: bool = False,
    agree: Callable[[str, str], bool] = lambda picked, right: picked.casefold() == right.casefold(),
) -> ScoringRule:
    """Returns the rule for a task that stores the pick and the reference, and compares them only for its totals."""

    def read(record: MetricRecord) -> Verdict:
        is_right = agree(cell_text(record[pick]), cell_text(record[reference]))
        return harness_verdicts.verdict(is_right, _picked_letter(record[pick], by_position))._replace(derived=True)

    return ScoringRule((pick, reference), read, reference, by_position)


def _read_rating(record: MetricRecord) -> Verdict | None:
    """TempCompass and VITATECS ask a judge about the replies that their rules cannot read."""
    words = cell_text(record.get("chatgpt_response") or record.get("chatgpt-reasoning"))
    if record["rating"] == -1 or (record.get("match_success") is False and not words):
        return harness_verdicts.judge_failed("its rules could not read the reply, and the judge gave no verdict")
    return harness_verdicts.from_binary(record["rating"], None, words)


def _read_mmmu(record: MetricRecord) -> Verdict | None:
    """MMMU stores an open question's reply as a list of possible answers, which is not read here."""
    return _PARSED.read(record) if isinstance(record["parsed_pred"], str) else None


def _read_temporalbench(record: MetricRecord) -> Verdict | None:
    """The reply's first character is its letter. The captioning task has the same key, and no right or wrong."""
    return _FIRST_LETTER.read(record) if len(cell_text(record["GT"])) == 1 else None


def _temporalbench_pair(record: MetricRecord) -> str:
    """TemporalBench's multiple binary accuracy needs all the choices about one video to be right."""
    return cell_text(record.get("video_name")) if len(cell_text(record["GT"])) == 1 else ""


def _mvp_pair(record: MetricRecord) -> str:
    """Minimal Video Pairs names a pair's two videos alike, up to their last underscore."""
    return cell_text(record.get("video_id")).rpartition("_")[0]


_RANDOM = "no option was found in the reply, so the harness picked one at random"
_FIRST = "no option was found in the reply, so the harness took A"

# The parsers that guess, each named after a task that has it.
_AV_SPEAKERBENCH = GuessingParser(r"(?i)\b{letters}\b", _FIRST)
_EGOSCHEMA = GuessingParser(r"\({letters}\)|{letters}[ .]", _RANDOM)  # the texts that it looks for start with letters
_FALCONBENCH = GuessingParser(r"(?!Best (?:answer|option):)[A-D]", _RANDOM, 0)
_LEMONADE = GuessingParser(r"\({letters}\)|{letters}[ .:]", _FIRST, 6)
_LONGVIDEOBENCH = GuessingParser(r"(?!Best (?:answer|option):)[A-E]", _RANDOM)
_MINERVA = GuessingParser(r"(?i:(?:answer|option)\s*(?:is|:)\s*[a-e])|(?!Answer:)[A-E]", _RANDOM)
_MMMU = GuessingParser("{letters}", _RANDOM, 6)  # what even the most lenient of its versions finds
_NEXTQA = GuessingParser(r"\({letters}\)|{letters}[ .]", _RANDOM, 6)
_SCIVIDEOBENCH = GuessingParser(r"(?!Answer:)[A-L]", _RANDOM)
_SITEBENCH = GuessingParser(r"\({letters}\)| {letters} |{letters}[.:]|: ?{letters}", _RANDOM)
_WORLDSENSE = GuessingParser("{letters}", _FIRST, 6)

_PICKED = _compared("pred_answer", "answer")
_PARSED = _compared("parsed_pred", "answer")
_FIRST_LETTER = _compared("pred", "GT", agree=lambda picked, right: picked[:1].casefold() == right.casefold())
_POSITIONS = _compared("pred", "ground_truth", by_position=True)
_SCORE = _binary("score", "pred_answer", "answer")
_MRA = "MRA:.5:.95:.05"

# The first that fits a sample is taken.
METRICS = (
    # The harness's own metrics, which any task may use.
    Metric("exact_match", _binary(by_position=True), _NEXTQA, task="nextqa"),
    Metric("exact_match", _binary(is_open=True)),
    Metric("acc", _binary(is_open=True)),
    Metric("acc_score", _binary(is_open=True)),
    Metric("acc_score", _share()),
    # A verdict of 1 or 0.
    Metric("accuracy", _binary(), task="hdepic"),
    Metric("accuracy", _binary(), task="vsisuper"),
    Metric(
        "accuracy", _binary("correct", "pred_answer", "answer", is_open=True), identifying_field="eval_method"
    ),  # MMVU
    Metric(
        "accuracy", _binary("correct", "pred_id", "answer_id", by_position=True), identifying_field="pred_id"
    ),  # Perception Test
    Metric("accuracy", _binary("overall"), _SITEBENCH, identifying_field="total"),
    Metric("av_odyssey_score", _binary("score"), _WORLDSENSE),
    Metric("av_speakerbench_score", _binary("score"), _AV_SPEAKERBENCH),
    Metric("binary_acc", _binary("correct", reference="ground_truth"), identifying_field="question_key"),  # VideoNet
    Metric("cgbench_accuracy", _SCORE),
    Metric("cinepile_accuracy", _binary("correct", reference="answer")),
    Metric("cover_accuracy", _SCORE),
    Metric("exact_match", _binary("score", is_open=True), identifying_field="gt_primary"),  # PushupBench
    Metric("intphys2_accuracy", _binary()),
    Metric("lvbench_score", _binary()),
    Metric(
        "mcq_acc", _binary("correct", "model_prediction", "ground_truth"), identifying_field="question_key"
    ),  # VideoNet
    Metric("MCQ_ACC", _binary()),  # VSTAT
    Metric("minerva_acc", _SCORE, _MINERVA),
    Metric("mmou_accuracy", _binary("score", reference="gt")),
    Metric("mmr_v_overall_accuracy", _SCORE),
    Metric("motionbench_acc", _binary("score")),
    Metric("mvbench_accuracy", _binary("score", "pred_answer", "gt_answer")),
    Metric("neptune_acc", _binary("is_correct", "parsed_pred", "gold")),
    Metric("obo", _binary(is_open=True)._replace(tolerance="1")),  # a count that is off by one at most
    Metric("overall_accuracy", _binary("score"), task="mmsivideo"),
    Metric("Overall_Exact_Accuracy", _binary()),  # Physical Conflict
    Metric("perceptioncomp_accuracy", _binary("score"), _NEXTQA),
    Metric("plm_fgqa_scores", _binary("accuracy")),
    Metric("plm_sgqa_scores", _binary("success", is_open=True)),
    Metric("scivideobench_acc", _binary("correct", "pred_answer", "answer"), _SCIVIDEOBENCH),
    Metric("single_accuracy", _binary("rating", "prediction_idx", "answer_idx", by_position=True), pair=_mvp_pair),
    Metric("sis_bench_overall_accuracy", _binary("score", "predicted_answer", "answer")),
    Metric("tomato_score", _binary("score", by_position=True), _WORLDSENSE),
    Metric("tvbench_acc", _binary()),
    Metric("vcrbench_accuracy", _binary("score", is_open=True)),
    Metric("video_holmes_accuracy", _binary("score"), _NEXTQA),
    Metric("videoevalpro_mcq_score", _binary("correct", "parsed_prediction", "answer")),
    Metric("videoevalpro_score", _binary("judge_result", is_open=True)),
    Metric("videomme_perception_score", _SCORE),
    Metric("videomme_v2_overall_acc", _SCORE),
    Metric("vrbench_score", _binary("score", "parsed_prediction", "answer"), identifying_field="parsed_prediction"),
    Metric("worldsense_score", _binary("score"), _WORLDSENSE),
    *(
        Metric(key, rule)
        for key in ("vsibench_overall", "vsibench_score")
        for rule in (_binary("accuracy", reference="ground_truth"), _relative_accuracy(_MRA, "ground_truth"))
    ),
    Metric("accuracy", ScoringRule(("rating",), _read_rating), identifying_field="match_success"),  # VITATECS
    Metric("avg_accuracy", ScoringRule(("rating",), _read_rating, is_open=True)),  # TempCompass
    # What was read from the reply, beside the reference.
    Metric("acc", _PARSED, _LEMONADE, identifying_field="QID"),
    Metric("acc", _PARSED, _FALCONBENCH, task="falconbench"),
    Metric("accuracy", _compared("pred_id", "answer_id", by_position=True)),  # Perception Test, by likelihood
    Metric("accuracy", _PICKED, task="lsdbench"),
    Metric("back_real_acc", _compared("response", "ground_truth", agree=lambda picked, right: right in picked)),  # OVO
    Metric("egoplan_mcq_accuracy", _compared("pred_answer", "golden_choice_idx")),
    Metric("egotaskqa_accuracy", _compared("pred_answer", "ground_truth")),
    Metric("lvb_acc", _PARSED, _LONGVIDEOBENCH),
    Metric("mlvu_percetion_score", _PICKED),
    Metric("mmmu_acc", _PARSED._replace(read=_read_mmmu), _MMMU),
    Metric("mmworld_accuracy", _PICKED),
    Metric("paibench_u_perception_score", _PICKED, _LONGVIDEOBENCH),
    Metric("score", _POSITIONS, _EGOSCHEMA, task="egoschema", identifying_field="submission"),
    Metric("temporalbench_score", _FIRST_LETTER._replace(read=_read_temporalbench), pair=_temporalbench_pair),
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
    Metric("gpt_eval_score", _marks("score", 5), task="videodc", identifying_field="review"),
    Metric("gpt_eval_score_correctness", _marks("score", 5)),  # Video-ChatGPT
    Metric("gpt_eval_score_temporal", _marks("score", 5)),
    Metric("videott_open_ended_score", _marks("correctness", 5, least_right=3)),
    Metric("mra", _relative_accuracy(), task="vsisuper"),
    Metric("Numeric_MRA", _relative_accuracy()),  # VSTAT
    Metric("overall", _share("score"), task="osibench"),
    Metric(
        "overall_acc", _relative_accuracy("acc", "ground_truth"), task="revsi", identifying_field="object_counting_acc"
    ),
)
