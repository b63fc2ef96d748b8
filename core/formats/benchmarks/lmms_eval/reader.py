"""The sample logs of lmms-eval. Its generations differ in shape, not in meaning, so one reader takes them all."""

import glob
import re
import string
from dataclasses import replace
from sys import intern
from typing import Any

from cuelens.core.formats.benchmarks import prompts
from cuelens.core.formats.benchmarks.definitions import name_key
from cuelens.core.formats.benchmarks.harness_verdicts import mark_failed_call
from cuelens.core.formats.contents import AnswerRow, Contents, IdKind, StatedRun
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.by_column import ByColumn, cell_texts
from cuelens.core.formats.tables.table import BadCell, Header, Row, Table, cell_text, fields_of
from cuelens.core.json_files import companion, dig, keyed, listed
from cuelens.core.records import Kind, Option, Question, Reply
from cuelens.core.text import parse_number, parse_path, replace_surrogates

from . import verdicts as lmms_eval_verdicts
from .adapters import frame_settings
from .metrics import METRICS
from .verdicts import WITHHELD, Scored, Verdicts, details_of, given_reference, is_withheld

_NAME = "lmms-eval"
_FILE = re.compile(r"(?P<before>.*?)_?samples_(?P<task>.+)")
_STAMP = re.compile(r"\d{8}_\d{6}")
_GROUP = re.compile(r"(mvbench|tempcompass)_(.+)")  # these write a file for each of their tasks
_PLACE = re.compile("[0-9]{1,9}")
_ID = re.compile(r"\S{1,100}")
_SUBTITLES = "_w_subtitle"
_IDS = ("question_id", "qid", "id")
_VIDEOS = (
    *("videoID", "VideoID", "video_path", "video", "video_name", "video_idx", "video_id", "video_uid"),
    *("scene_name", "clip"),
)
_TASKS = (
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


def recognises(header: Header) -> bool:
    return "doc_id" in header and ("filtered_resps" in header or "resps" in header)


def read(table: Table) -> list[Contents]:
    named = _FILE.fullmatch(table.path.stem)
    task = named["task"] if named else cell_text(dig(table.whole, "model_configs", "task")) or table.path.stem
    dataset, part = group.groups() if (group := _GROUP.fullmatch(task)) else (task.removesuffix(_SUBTITLES), "")
    contents = Contents(table.path, _NAME, table.unit, len(table.rows), notes=table.notes, is_part=bool(part))
    contents.dataset = dataset
    contents.family = name_key(dataset) if named or table.whole else ""  # a renamed file may be of any task
    contents.run = _run(table, named["before"] if named else "", task.endswith(_SUBTITLES))
    by = ByColumn(table)
    details = list(map(details_of, by.rows))
    known = [found | keyed(row.get("doc")) for found, row in zip(details, by.rows, strict=True)]
    places = cell_texts(by.values("doc_id"))
    verdicts = Verdicts(task, by.rows)
    metrics = list(map(verdicts.metric_of, by.rows, details))
    numberings = _numberings(by.rows, metrics)
    id_key = None if part else _own_id(list(dict(zip(places, known, strict=True)).values()))
    contents.ids = IdKind.BENCHMARK if id_key else IdKind.POSITIONS
    asked: dict[int, Question] = {}
    shared = table.memory.setdefault((_NAME, task, part, id_key, *numberings), {})

    def answer(number: int, row: Row, place: str, scored: Scored | None, known: dict[str, Any]) -> AnswerRow:
        if not _PLACE.fullmatch(place):
            raise BadCell(f'doc_id "{place[:40]}" is not a row number.')
        prompt, position = intern(_prompt(row)), int(place)
        key = (place, prompt, _description(row, scored, known))
        if (about := shared.get(key)) is None:
            name = cell_text(known[id_key]) if id_key else f"{part}/{place}" if part else place
            about = _question(row, known, name, part or task, position, prefer_part=bool(part))
            about = shared[key] = replace(about, references=_references(row, scored, about.options, numberings))
        if asked.setdefault(position, about).text != about.text:
            raise BadCell(f"doc_id {place} was used for another question above. Keep each task's log in its own file.")
        response, filtered = _response(row)
        fields = {"filtered": filtered} if filtered.strip() != response.strip() else None
        reply = Reply(response, 0, prompt or None, None, verdicts.verdict(row, scored, about, filtered), fields)
        mark_failed_call(reply)
        return AnswerRow(number, asked[position], reply)

    contents.answers = by.each(answer, by.numbers, by.rows, places, metrics, known)
    by.check()
    contents.questions = [asked[place] for place in sorted(asked)]
    verdicts.mark_absent_judge([row.reply for row in contents.answers])
    contents.notes += verdicts.notes()
    if len(numberings) > 1:
        contents.notes.append(_AMBIGUOUS_TARGETS)
    return [contents]


def is_summary(table: Table) -> bool:
    return isinstance(table.whole.get("results"), dict) and bool({"configs", "n-samples"} & table.whole.keys())


def _own_id(samples: list[dict[str, Any]]) -> str | None:
    """The key of the benchmark's own ids, if every row has one and no two share it."""
    for key in _IDS:
        names = set(cell_texts([known.get(key) for known in samples]))
        if len(names) == len(samples) and all(map(_ID.fullmatch, names)):
            return key
    return None


def _prompt(row: Row) -> str:
    if isinstance(found := row.get("input"), str) and found.strip():
        return replace_surrogates(found)
    for found in (dig(row, "arguments", 0, 0), dig(row, "arguments", 0)):
        if isinstance(found, str) and found.strip():
            return replace_surrogates(found)
    return ""


def _description(row: Row, scored: Scored | None, known: dict[str, Any]) -> str:
    """All that a question goes by besides the prompt, and so the same in every run's log."""
    fields = [item for item in known.items() if item[0] not in _NOT_FIELDS]
    metric = scored and scored.metric.key
    return repr((fields, metric, given_reference(row, scored), row.get("doc"), row.get("input_media")))


def _text_and_options(row: Row) -> tuple[str, tuple[Option, ...]]:
    doc = keyed(row.get("doc"))
    text, options = prompts.split(_prompt(row))
    if isinstance(doc.get("question"), str) and not prompts.split(doc["question"])[1]:
        text = cell_text(doc["question"]).strip()
    if not options:
        given = next((doc[key] for key in ("options", "candidates", "choices", "option") if doc.get(key)), None)
        options = cells.parse_choices(given) if isinstance(given, list) and len(given) <= 26 else ()
    return text, options


def _question(row: Row, known: dict[str, Any], name: str, task: str, position: int, prefer_part: bool) -> Question:
    text, options = _text_and_options(row)
    own_task = "" if prefer_part else _first(known, _TASKS)
    media = [item for item in listed(row.get("input_media")) if isinstance(item, str) and len(item) < 1000]
    video = _first(known, _VIDEOS) or next((item for item in media if not re.search(r"\.(jpe?g|png)$", item)), "")
    plain = [key for key, value in known.items() if _is_field(key, value)]
    return Question(
        name,
        text,
        Kind.CHOICE if options else Kind.OPEN,
        options,
        task=own_task or task,
        fields=fields_of(known, plain),
        videos=(video,) if video else (),
        position=position,
    )


def _is_field(key: str, value: Any) -> bool:
    """Whether a value describes the question. Keys like "video>>>query" hold replies, and most floats are scores."""
    if key in _NOT_FIELDS or ">>>" in key or isinstance(value, dict | list):
        return False
    return not isinstance(value, float) or bool(re.search("duration|length|start|end|time", key))


def _first(known: dict[str, Any], keys: tuple[str, ...]) -> str:
    return next((text for key in keys if isinstance(known.get(key), str | int) and (text := cell_text(known[key]))), "")


def _numberings(rows: list[Row], metrics: list[Scored | None]) -> list[int | None]:
    """The ways to read those references that are numbers, where the task's metric does not say what they count."""
    numbered = []
    for row, scored in zip(rows, metrics, strict=True):
        given = cell_text(given_reference(row, scored)).strip()
        if (scored and scored.metric.rule.counts) or given.casefold() in WITHHELD:
            continue
        if options := _text_and_options(row)[1]:
            if not given.isdecimal():
                return [None]
            numbered.append((given, options))
    return lmms_eval_verdicts.numbering(numbered) or [None]


def _references(
    row: Row, scored: Scored | None, options: tuple[Option, ...], numberings: list[int | None]
) -> tuple[str, ...]:
    given = given_reference(row, scored)
    if scored and is_withheld(row, scored, options):
        return ()
    if scored and scored.metric.rule.counts:
        return lmms_eval_verdicts.references(given, options, 0)
    found = {lmms_eval_verdicts.references(given, options, first if options else None) for first in numberings}
    return found.pop() if len(found) == 1 else ()


def _response(row: Row) -> tuple[str, str]:
    """The raw reply and the filtered one. A task scored by likelihood has a loss per option: the lowest is chosen."""
    filtered = row.get("filtered_resps", row.get("resps"))
    entries = listed(filtered)
    if len(entries) > 1 and all(isinstance(entry, list) for entry in entries):
        losses = [parse_number(_innermost(entry)) for entry in entries]
        if len(known := [loss for loss in losses if loss is not None]) == len(losses) <= 26:
            letter = string.ascii_uppercase[known.index(min(known))]
            return letter, letter
    text = _innermost(filtered)
    return _innermost(row.get("resps")) or text, text


def _innermost(value: Any) -> str:
    while isinstance(value, list):
        value = value[0] if value else None
    return cell_text(value)


def _run(table: Table, before: str, subtitles: bool) -> StatedRun:
    path = table.path
    summary = companion(path.with_name(f"{before}_results.json")) if before else {}
    config = keyed(summary.get("config")) or keyed(table.whole.get("args"))
    adapter, arguments = cell_text(config.get("model")), _arguments(config.get("model_args"))
    checkpoint = next(filter(None, map(arguments.get, ("pretrained", "model_version", "model"))), "")
    model = cell_text(summary.get("model_name")) or checkpoint or adapter
    model = parse_path(model).name or (path.parent.name.rpartition("__")[2] if "__" in path.parent.name else "")
    settings: dict[str, Any] = {"model": model} if model else {}
    settings |= frame_settings(adapter, arguments, is_old="doc" in table.columns)
    if subtitles:
        settings["subtitles"] = True
    stamp = _STAMP.search(before)
    name = model or (before if before and not stamp else path.stem)
    if stamp and not model and len(list(path.parent.glob(f"{glob.escape(before)}_samples_*"))) > 1:
        name = f"{path.parent.name} {before}"  # and not after one of its tasks
    name += " with subtitles" * subtitles
    # One call of the harness writes its tasks into one folder, under one stamp.
    key = f"{_NAME} {path.parent.name}/{before}{' subtitles' * subtitles}" if before or table.whole else ""
    return StatedRun(name, key, settings, stamp=stamp[0] if stamp else "")


def _arguments(model_args: Any) -> dict[str, str]:
    """The adapter's arguments, which are stored as "name=value,name=value" or as an object."""
    if isinstance(model_args, dict):
        return {name: cell_text(value) for name, value in model_args.items()}
    pairs = (argument.partition("=") for argument in cell_text(model_args).split(","))
    return {name.strip(): value.strip() for name, _, value in pairs}
