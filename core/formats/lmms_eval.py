"""The sample logs of lmms-eval. Its generations differ in shape, not in meaning, so one reader takes them all."""

import glob
import re
import string
from sys import intern
from typing import Any

from ..records import Kind, Option, Question, Reply
from ..text import parse_number, storable, written_path
from . import cells, prompts
from .benchmarks import spelling
from .by_column import ByColumn, cell_texts
from .contents import AnswerRow, Contents, Ids, RunClaim
from .documents import companion, dig, keyed, listed
from .lmms_eval_metrics import GOLD, NOT_FIELDS, Metrics, details_of
from .table import BadCell, Header, Row, Table, cell_text, fields_of

_NAME = "lmms-eval"
_FILE = re.compile(r"(?P<before>.*?)_?samples_(?P<task>.+)")
_STAMP = re.compile(r"\d{8}_\d{6}")
_GROUP = re.compile(r"(mvbench|tempcompass)_(.+)")  # these write a file for each of their tasks
_PLACE = re.compile("[0-9]{1,9}")
_ID = re.compile(r"\S{1,100}")
_SUBTITLES = "_w_subtitle"
_IDS = ("question_id", "qid", "id")
_VIDEOS = ("videoID", "video_path", "video", "video_name", "video_idx", "video_id", "clip")
_TASKS = ("task_category", "task_type", "question_category", "question_type", "task", "dim", "category")
_FRAMES = re.compile(r"(?:^|,)\s*(?:max_frames_num|max_num_frames|num_frames?|nframes|num_segments)=(\d{1,6})\b")


def recognises(header: Header) -> bool:
    return "doc_id" in header and ("filtered_resps" in header or "resps" in header)


def read(table: Table) -> list[Contents]:
    named = _FILE.fullmatch(table.path.stem)
    task = named["task"] if named else cell_text(dig(table.whole, "model_configs", "task")) or table.path.stem
    dataset, part = group.groups() if (group := _GROUP.fullmatch(task)) else (task.removesuffix(_SUBTITLES), "")
    contents = Contents(table.path, _NAME, table.unit, len(table.rows), notes=table.notes, is_part=bool(part))
    contents.dataset = dataset
    contents.family = spelling(dataset) if named or table.whole else ""  # a renamed file may be of any task
    contents.run = _run(table, named["before"] if named else "", task.endswith(_SUBTITLES))
    by = ByColumn(table)
    details = list(map(details_of, by.rows))
    known = [own | keyed(row.get("doc")) for own, row in zip(details, by.rows, strict=True)]
    places = cell_texts(by.values("doc_id"))
    metrics = Metrics(task, by.rows, details)
    id_key = None if part else _own_id(list(dict(zip(places, known, strict=True)).values()))
    contents.ids = Ids.OWN if id_key else Ids.POSITIONS
    asked: dict[int, Question] = {}
    shared = table.memory.setdefault((_NAME, task, part, id_key), {})

    def answer(number: int, row: Row, place: str, details: dict[str, Any], known: dict[str, Any]) -> AnswerRow:
        if not _PLACE.fullmatch(place):
            raise BadCell(f'doc_id "{place[:40]}" is not a row number.')
        prompt, position = intern(_prompt(row)), int(place)
        key = (place, prompt, _description(row, details, known))
        if (about := shared.get(key)) is None:
            name = cell_text(known[id_key]) if id_key else f"{part}/{place}" if part else place
            about = shared[key] = _question(row, known, name, part or task, position, prefer_part=bool(part))
        if asked.setdefault(position, about).text != about.text:
            raise BadCell(f"doc_id {place} was used for another question above. Keep each task's log in its own file.")
        response, filtered = _response(row)
        verdict = metrics.verdict(row, details, about, response)
        fields = {"filtered": filtered} if filtered.strip() != response.strip() else None
        return AnswerRow(number, asked[position], Reply(response, 0, prompt or None, None, verdict, fields))

    contents.answers = by.each(answer, by.numbers, by.rows, places, details, known)
    by.check()
    contents.questions = [asked[place] for place in sorted(asked)]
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
        return storable(found)
    for found in (dig(row, "arguments", 0, 0), dig(row, "arguments", 0)):
        if isinstance(found, str) and found.strip():
            return storable(found)
    return ""


def _description(row: Row, details: dict[str, Any], known: dict[str, Any]) -> str:
    """All that `_question` goes by besides the prompt, and so the same in every run's log."""
    own = [item for item in known.items() if item[0] not in NOT_FIELDS]
    return repr((own, [*map(details.get, GOLD)], row.get("doc"), row.get("target"), row.get("input_media")))


def _question(row: Row, known: dict[str, Any], name: str, task: str, position: int, prefer_part: bool) -> Question:
    doc = keyed(row.get("doc"))
    text, options = prompts.split(_prompt(row))
    if isinstance(doc.get("question"), str) and not prompts.split(doc["question"])[1]:
        text = cell_text(doc["question"]).strip()
    if not options:
        given = next((doc[key] for key in ("options", "candidates", "choices", "option") if doc.get(key)), None)
        options = cells.choices(given) if isinstance(given, list) and len(given) <= 26 else ()
    own_task = "" if prefer_part else _first(known, _TASKS)
    media = [item for item in listed(row.get("input_media")) if isinstance(item, str) and len(item) < 1000]
    video = _first(known, _VIDEOS) or next((item for item in media if not re.search(r"\.(jpe?g|png)$", item)), "")
    plain = [key for key, value in known.items() if key not in NOT_FIELDS and not isinstance(value, dict | list)]
    return Question(
        name,
        text,
        Kind.CHOICE if options else Kind.OPEN,
        options,
        _references(row, options),
        task=own_task or task,
        fields=fields_of(known, plain),
        videos=(video,) if video else (),
        position=position,
    )


def _first(known: dict[str, Any], keys: tuple[str, ...]) -> str:
    return next((text for key in keys if isinstance(known.get(key), str | int) and (text := cell_text(known[key]))), "")


def _references(row: Row, options: tuple[Option, ...]) -> tuple[str, ...]:
    """The metric's letter is surer than the target, which may be an option's text or its number."""
    details, target = details_of(row), cells.unpacked(row.get("target"))
    if not options:
        plain = isinstance(target, list) and all(isinstance(item, str) for item in target)
        return tuple(cells.items(target if plain else [row.get("target")]))
    for key in GOLD:
        gold = cell_text(details.get(key)).strip()
        if gold in dict(options):
            return (gold,)
        if key == "ground_truth" and gold.isdecimal() and int(gold[:9]) < len(options):
            return (options[int(gold[:9])].key,)
    found = cells.references(target, options)
    if len(found) == 1 and found[0].isdecimal() and int(found[0][:9]) < len(options):
        return (options[int(found[0][:9])].key,)
    return () if cell_text(target).casefold() in cells.BLANK and not set(found) & dict(options).keys() else found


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


def _run(table: Table, before: str, subtitles: bool) -> RunClaim:
    path = table.path
    summary = companion(path.with_name(f"{before}_results.json")) if before else {}
    arguments = cell_text(dig(summary, "config", "model_args") or dig(table.whole, "args", "model_args"))
    checkpoint = re.search(r"(?:^|,)\s*(?:pretrained|model_version|model)=([^,]+)", arguments)
    model = cell_text(summary.get("model_name")) or (checkpoint[1].strip() if checkpoint else "")
    model = model or cell_text(dig(summary, "config", "model") or dig(table.whole, "args", "model"))
    model = written_path(model).name or (path.parent.name.rpartition("__")[2] if "__" in path.parent.name else "")
    settings: dict[str, Any] = {"model": model} if model else {}
    if frames := _FRAMES.search(arguments):
        settings["frames"] = int(frames[1])
    if subtitles:
        settings["subtitles"] = True
    stamp = _STAMP.search(before)
    name = model or (before if before and not stamp else path.stem)
    if stamp and not model and len(list(path.parent.glob(f"{glob.escape(before)}_samples_*"))) > 1:
        name = f"{path.parent.name} {before}"  # and not after one of its tasks
    name += " with subtitles" * subtitles
    # One call of the harness writes its tasks into one folder, under one stamp.
    key = f"{_NAME} {path.parent.name}/{before}{' subtitles' * subtitles}" if before or table.whole else ""
    return RunClaim(name, key, settings, stamp=stamp[0] if stamp else "")
