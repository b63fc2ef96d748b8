"""Reads lmms-eval's sample logs. Its versions differ in shape and not in meaning, so one reader takes them all.

Newer logs lack the dataset's rows, so a question is pieced together from the prompt and the metrics' objects.
"""

import glob
import re
import string
from dataclasses import replace
from sys import intern
from typing import Any

from cuelens.core.formats.answer_kinds import set_kinds, with_tolerances
from cuelens.core.formats.benchmarks import harness_settings, prompts
from cuelens.core.formats.benchmarks.definitions import name_key
from cuelens.core.formats.benchmarks.harness_verdicts import mark_failed_call
from cuelens.core.formats.contents import AnswerRow, Contents, IdKind, StatedRun
from cuelens.core.formats.protocol import InputFile, TableReader
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.by_column import ByColumn, cell_texts
from cuelens.core.formats.tables.table import BadCell, Header, Row, Table, cell_text, fields_of
from cuelens.core.json_files import as_dict, as_list, dig, read_optional_object
from cuelens.core.records import PAIR_FIELD, Kind, Option, Question, Reply
from cuelens.core.scoring.kinds.number import parse_quantity
from cuelens.core.scoring.kinds.recognition import as_kind
from cuelens.core.scoring.kinds.span import spans_in
from cuelens.core.text import parse_number, parse_path, replace_surrogates

from .adapters import frame_settings
from .metrics import METRICS
from .verdicts import (
    WITHHELD,
    LogVerdicts,
    SampleScore,
    fitting_numberings,
    is_withheld,
    merge_metric_objects,
    parse_reference,
    raw_reference,
)

_NAME = "lmms-eval"
_FILE_NAME = re.compile(r"(?P<prefix>.*?)_?samples_(?P<task>.+)")
_STAMP = re.compile(r"\d{8}_\d{6}")
_SUBTASK = re.compile(r"(mvbench|tempcompass)_(.+)")  # these benchmarks write a file for each of their tasks
_DOC_ID = re.compile("[0-9]{1,9}")
_BENCHMARK_ID = re.compile(r"\S{1,100}")
_SUBTITLES = "_w_subtitle"
_GROUNDING_INSTRUCTION = "described by a sentence"  # in the prompt around the caption
_ID_KEYS = ("question_id", "qid", "id")
_VIDEO_KEYS = (
    *("videoID", "VideoID", "video_path", "video", "video_name", "video_idx", "video_id", "video_uid"),
    *("scene_name", "clip"),
)
_TASK_KEYS = (
    *("task_category", "task_type", "question_category", "question_type", "task", "dim", "category"),
    *("DimensionName", "reason_type", "capability"),
)
# What a metric's object says of the reply, or repeats of the question. The rest becomes the question's fields.
_NOT_FIELDS = frozenset(
    {name for metric in METRICS for name in (*metric.rule.fields, metric.rule.reference)}
    | {"question", "Q", "A", "gt-answer", "total", "answered", "match_success", "eval_method", "reason", "review"}
    | {"prediction", "predicted_answer", "parsed_prediction", "prediction_idx", "model_prediction", "pred_ans"}
    | {"video-llm-prediction", "original_pred", "raw_response", "raw_output", "model_output", "pred1", "pred2"}
    | {"chatgpt_response", "chatgpt-reasoning", "chatgpt-answer", "response_ext_number", "response_ext_text"}
    | {"raw_answer", "pred_raw", "gpt_prompt", "eval_answer", "judge_output"}
)
_AMBIGUOUS_TARGETS = (
    "its targets are numbers that fit both the options' texts and their positions, so they were not taken as "
    "references. Import the benchmark's question file with it."
)


class LmmsEvalReader(TableReader):
    """A log is one run on one task. The file's name says which, with the results file beside it if there is one."""

    name = _NAME

    def recognises_header(self, header: Header) -> bool:
        return "doc_id" in header and ("filtered_resps" in header or "resps" in header)

    def read(self, file: InputFile) -> list[Contents]:
        table, log = file.table, file.table.top_object
        file_name = _FILE_NAME.fullmatch(table.path.stem)
        task = file_name["task"] if file_name else cell_text(dig(log, "model_configs", "task")) or table.path.stem
        dataset, subtask = (
            match.groups() if (match := _SUBTASK.fullmatch(task)) else (task.removesuffix(_SUBTITLES), "")
        )
        contents = Contents(
            table.path, _NAME, table.unit, len(table.rows), notes=table.notes, is_one_of_several=bool(subtask)
        )
        contents.dataset = dataset
        contents.family = name_key(dataset) if file_name or log else ""  # a renamed file may be of any task
        contents.run = _run(table, file_name["prefix"] if file_name else "", task)
        _read_samples(table, task, subtask, contents)
        return [contents]


def _read_samples(table: Table, task: str, subtask: str, contents: Contents) -> None:
    """Fills in the questions and answers. A sample's `details` are its metrics' objects and its dataset's row."""
    by_column = ByColumn(table)
    rows, doc_ids = by_column.rows, cell_texts(by_column.values("doc_id"))
    merged_metrics = list(map(merge_metric_objects, rows))
    all_details = [merged | as_dict(row.get("doc")) for merged, row in zip(merged_metrics, rows, strict=True)]
    verdicts = LogVerdicts(task, rows)
    scores = list(map(verdicts.score_of, rows, merged_metrics))
    numberings = _numberings(rows, scores)
    id_key = None if subtask else _benchmark_id_key(list(dict(zip(doc_ids, all_details, strict=True)).values()))
    contents.ids = IdKind.BENCHMARK if id_key else IdKind.POSITIONS
    questions: dict[int, Question] = {}
    cache = table.cache.setdefault((_NAME, task, subtask, id_key, *numberings), {})  # other runs' logs share it

    def question_id(doc_id: str, details: dict[str, Any]) -> str:
        if id_key:
            return cell_text(details[id_key])
        return f"{subtask}/{doc_id}" if subtask else doc_id

    def answer_of(number: int, row: Row, doc_id: str, score: SampleScore | None, details: dict[str, Any]) -> AnswerRow:
        if not _DOC_ID.fullmatch(doc_id):
            raise BadCell(f'doc_id "{doc_id[:40]}" is not a row number.')
        prompt, position = intern(_prompt(row)), int(doc_id)
        key = (doc_id, prompt, _question_fingerprint(row, score, details))
        if (question := cache.get(key)) is None:
            task_name = subtask or _first_text(details, _TASK_KEYS) or task
            question = _question(row, details, question_id(doc_id, details), task_name, position)
            question = replace(question, references=_references(row, score, question.options, numberings))
            question = cache[key] = _as_scored(question, score) if score else _as_grounding(question, row)
            if "vinoground_score" in row:
                question = cache[key] = _in_vinoground_group(question, details)
        if questions.setdefault(position, question).text != question.text:
            raise BadCell(f"doc_id {doc_id} was used for another question above. Keep each task's log in its own file.")
        response, filtered = _responses(row)
        fields = {"filtered": filtered} if filtered.strip() != response.strip() else None
        reply = Reply(response, 0, prompt or None, None, verdicts.verdict(row, score, question, filtered), fields)
        mark_failed_call(reply)
        return AnswerRow(number, questions[position], reply)

    contents.answers = by_column.map(answer_of, by_column.numbers, rows, doc_ids, scores, all_details)
    by_column.raise_first_error()
    contents.questions = [questions[position] for position in sorted(questions)]
    verdicts.flag_absent_judge([answer.reply for answer in contents.answers])
    set_kinds(contents)
    contents.notes += verdicts.notes()
    if len(numberings) > 1:
        contents.notes.append(_AMBIGUOUS_TARGETS)


def _benchmark_id_key(all_details: list[dict[str, Any]]) -> str | None:
    """Returns the key of the benchmark's own ids, if every sample has one and no two share it."""
    for key in _ID_KEYS:
        ids = set(cell_texts([details.get(key) for details in all_details]))
        if len(ids) == len(all_details) and all(map(_BENCHMARK_ID.fullmatch, ids)):
            return key
    return None


def _prompt(row: Row) -> str:
    if isinstance(prompt := row.get("input"), str) and prompt.strip():
        return replace_surrogates(prompt)
    for prompt in (dig(row, "arguments", 0, 0), dig(row, "arguments", 0)):
        if isinstance(prompt, str) and prompt.strip():
            return replace_surrogates(prompt)
    return ""


def _question_fingerprint(row: Row, score: SampleScore | None, details: dict[str, Any]) -> str:
    """Returns all that a question is made from besides the prompt. It is the same in every run's log."""
    # A key with ">>>" names the question, and its value is the reply.
    fields = [key if ">>>" in key else (key, value) for key, value in details.items() if key not in _NOT_FIELDS]
    metric = score and score.metric.key
    return repr((fields, metric, raw_reference(row, score), row.get("doc"), row.get("input_media")))


def _text_and_options(row: Row) -> tuple[str, tuple[Option, ...]]:
    doc = as_dict(row.get("doc"))
    text, options = prompts.split(_prompt(row))
    if isinstance(doc.get("question"), str) and not prompts.split(doc["question"])[1]:
        text = cell_text(doc["question"]).strip()
    if not options:
        choices = next((doc[key] for key in ("options", "candidates", "choices", "option") if doc.get(key)), None)
        options = cells.parse_choices(choices) if isinstance(choices, list) and len(choices) <= 26 else ()
    return text, options


def _question(row: Row, details: dict[str, Any], name: str, task: str, position: int) -> Question:
    text, options = _text_and_options(row)
    media = [path for path in as_list(row.get("input_media")) if isinstance(path, str) and len(path) < 1000]
    sent_video = next((path for path in media if not re.search(r"\.(jpe?g|png)$", path)), "")
    video = _first_text(details, _VIDEO_KEYS) or sent_video
    return Question(
        name,
        text,
        Kind.CHOICE if options else Kind.OPEN,
        options,
        task=task,
        fields=fields_of(details, [key for key, value in details.items() if _is_field(key, value)]),
        videos=(video,) if video else (),
        position=position,
    )


def _as_scored(question: Question, score: SampleScore) -> Question:
    """Returns the question with what its metric says of it: the tolerance of a number, and its pair."""
    metric = score.metric
    if metric.pair and (pair := metric.pair(score.record)):
        question = replace(question, fields={**question.fields, PAIR_FIELD: pair})
    if metric.rule.tolerance and not question.options and all(map(parse_quantity, question.references)):
        question = with_tolerances(as_kind(question, Kind.NUMBER), metric.rule.tolerance)
    return question


def _in_vinoground_group(question: Question, details: dict[str, Any]) -> Question:
    """Groups the four questions about two videos, such as 7_pos and 7_neg. By task, they give the two other scores."""
    group = cell_text(details.get("index")).partition("_")[0]
    return replace(question, fields={**question.fields, PAIR_FIELD: group}) if group else question


def _as_grounding(question: Question, row: Row) -> Question:
    """Completes a question of the grounding tasks, which file each reply under "VIDEO>>>CAPTION>>>SPAN"."""
    keys = (key for value in row.values() if isinstance(value, dict) for key in value if key.count(">>>") == 2)
    video, caption, span = next(keys, ">>>>>>").split(">>>")
    if not spans_in([span]):
        return question
    text = caption if _GROUNDING_INSTRUCTION in question.text else question.text
    grounding = replace(question, text=text, references=(span,), videos=question.videos or (video,))
    return as_kind(grounding, Kind.SPAN)


def _is_field(key: str, value: Any) -> bool:
    """Returns whether a value describes the question. Keys with ">>>" hold replies, and most floats are scores."""
    if key in _NOT_FIELDS or ">>>" in key or isinstance(value, dict | list):
        return False
    return not isinstance(value, float) or bool(re.search("duration|length|start|end|time", key))


def _first_text(details: dict[str, Any], keys: tuple[str, ...]) -> str:
    texts = (cell_text(details[key]) for key in keys if isinstance(details.get(key), str | int))
    return next(filter(None, texts), "")


def _numberings(rows: list[Row], scores: list[SampleScore | None]) -> list[int | None]:
    """Returns the ways to read the references that are numbers, where the metric does not say what they count."""
    targets = []
    for row, score in zip(rows, scores, strict=True):
        target = cell_text(raw_reference(row, score)).strip()
        if (score and score.metric.rule.by_position) or target.casefold() in WITHHELD:
            continue
        if options := _text_and_options(row)[1]:
            if not target.isdecimal():
                return [None]
            targets.append((target, options))
    return fitting_numberings(targets) or [None]


def _references(
    row: Row, score: SampleScore | None, options: tuple[Option, ...], numberings: list[int | None]
) -> tuple[str, ...]:
    """Returns a sample's references, or none if they are withheld or the numberings disagree about them."""
    raw = raw_reference(row, score)
    if score and is_withheld(row, score, options):
        return ()
    if score and score.metric.rule.by_position:
        return parse_reference(raw, options, 0)
    readings = {parse_reference(raw, options, first if options else None) for first in numberings}
    return readings.pop() if len(readings) == 1 else ()


def _responses(row: Row) -> tuple[str, str]:
    """Returns the raw reply and the filtered one. A task scored by likelihood chose the option with the lowest loss."""
    filtered = row.get("filtered_resps", row.get("resps"))
    entries = as_list(filtered)
    if 1 < len(entries) <= 26 and all(isinstance(entry, list) for entry in entries):
        losses = [loss for entry in entries if (loss := parse_number(_innermost(entry))) is not None]
        if len(losses) == len(entries):
            letter = string.ascii_uppercase[losses.index(min(losses))]
            return letter, letter
    text = _innermost(filtered)
    return _innermost(row.get("resps")) or text, text


def _innermost(value: Any) -> str:
    while isinstance(value, list):
        value = value[0] if value else None
    return cell_text(value)


def _run(table: Table, prefix: str, task: str) -> StatedRun:
    """Returns the log's run. `prefix` is what comes before "samples" in its name, which is usually a time stamp."""
    path, folder = table.path, table.path.parent
    results = read_optional_object(folder / f"{prefix}_results.json") if prefix else {}
    config = as_dict(results.get("config")) or as_dict(table.top_object.get("args"))
    adapter, arguments = cell_text(config.get("model")), _parse_arguments(config.get("model_args"))
    checkpoint = next(filter(None, map(arguments.get, ("pretrained", "model_version", "model"))), "")
    model = parse_path(cell_text(results.get("model_name")) or checkpoint or adapter).name
    if not model and "__" in folder.name:  # the harness names the folder organisation__model
        model = folder.name.rpartition("__")[2]
    settings: dict[str, Any] = {"model": model} if model else {}
    settings |= frame_settings(adapter, arguments, is_old="doc" in table.columns)
    stamp = _STAMP.search(prefix)
    name = model or (prefix if prefix and not stamp else path.stem)
    if stamp and not model and len(list(folder.glob(f"{glob.escape(prefix)}_samples_*"))) > 1:
        name = f"{folder.name} {prefix}"  # a run of several tasks is not named after one of them
    # One call of the harness writes its tasks into one folder, under one stamp.
    key = f"{_NAME} {folder.name}/{prefix}"
    if task.endswith(_SUBTITLES):
        settings["subtitles"] = True
        name, key = f"{name} with subtitles", f"{key} subtitles"
    task_config = as_dict(dig(results, "configs", task) or table.top_object.get("model_configs"))
    generation = _parse_arguments(config.get("gen_kwargs"))
    recorded = harness_settings.of_lmms_eval(results, config, task_config, arguments, generation)
    key = key if prefix or table.top_object else ""
    return StatedRun(name, key, settings, stamp=stamp[0] if stamp else "", recorded=recorded)


def _parse_arguments(model_args: Any) -> dict[str, str]:
    """Returns the adapter's arguments, which are stored as "name=value,name=value" or as an object."""
    if isinstance(model_args, dict):
        return {name: cell_text(value) for name, value in model_args.items()}
    pairs = (argument.partition("=") for argument in cell_text(model_args).split(","))
    return {name.strip(): value.strip() for name, _, value in pairs}
