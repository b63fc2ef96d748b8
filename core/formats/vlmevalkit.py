"""VLMEvalKit's prediction files and their scored copies."""

import re
import string
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..records import Kind, Option, Question, Reply
from . import cells
from .benchmarks import spelling
from .by_column import ByColumn, cell_texts
from .contents import AnswerRow, Contents, RunClaim
from .table import BadCell, Header, Row, Table, fields_of

_NAME = "VLMEvalKit"
_MARKS = ("hit", "score")
_TASKS = ("task_type", "category", "question_category", "dim")
_OF_QUESTIONS = (
    *("index", "question", "answer", "candidates", "video", "video_path", "prefix", "bound", "start", "end"),
    *string.ascii_lowercase,
)
_USED = (*_OF_QUESTIONS, "prediction", "image", "log", "extracted", *_MARKS)
_JUDGE = r"openai|exact_matching|(?:chat)?gpt[^_]*|deepseek[^_]*"
_SCORED = re.compile(rf"_(?:(?P<matcher>exact_matching|[^_]+)_result|(?:(?P<judge>{_JUDGE})_?)?(?:score)?|auxmatch)$")
_SAMPLING = re.compile(r"_(\d{1,6}frame|[\d.]+fps|subs|nopack|pack|audio)(?=_|$)")
_DATASET = re.compile(
    r"_(Video-MME|MVBench|MMBench|MLVU|TempCompass|LongVideoBench|WorldSense|CG-?Bench|EgoExoBench|Video_Holmes|"
    r"HumanVBench|MimeQA|SOMA|RealWorldQA|HallusionBench|MMVet|MMMU|MMStar|MME|tdbench|SEEDBench|AI2D|MathVista)",
    re.I,
)
_NO_REPLY = "Failed to obtain answer"


def recognises(header: Header) -> bool:
    return header.has("index", "question", "prediction") and "model" not in header


def is_summary(path: Path) -> bool:
    return path.name.lower().endswith(("_acc.csv", "_score.csv", "_score_fine.csv", "_rating.json"))


def read(table: Table) -> list[Contents]:
    header = Header(table.columns)
    mark = next((name for name in _MARKS if name in header), "")
    contents = Contents(table.path, _NAME, table.unit, len(table.rows), notes=table.notes)
    contents.other_columns = header.others(*_USED, *[name for name in _TASKS if name in header][:1])
    contents.run, contents.dataset, judge = _names(table.path, scored=bool(mark))
    contents.family = spelling(contents.dataset)
    contents.dataset = contents.dataset or table.path.stem
    by = ByColumn(table)
    marks, logs, picks, references = (_texts(by, header, name) for name in (mark, "log", "extracted", "answer"))
    scale = max(cells.scale_of(marks), 3 if contents.family == "mmbenchvideo" else 1)
    yes_no = set(references) <= {"Yes", "No"}
    others = contents.other_columns
    described = [*header.columns(*_OF_QUESTIONS, *_TASKS), *others]
    found = by.once(lambda row: _question(header, row, others, yes_no), described, (_NAME, yes_no, *others))
    asked: dict[str, Question] = {}

    def answer(number: int, about: Question, response: str, mark: str, log: str, pick: str) -> AnswerRow:
        first = asked.get(about.id)
        if first is None:
            first = asked[about.id] = replace(about, position=len(asked)) if about.position is None else about
        elif first.text != about.text:
            raise BadCell(f'index "{about.id}" already names another question.')
        reply = Reply(response)
        if mark == "-1":
            reply.recorded = cells.judge_failed(judge, log or "the file gives -1 in place of a score")
        else:
            reply.recorded = cells.recorded(mark, judge, pick, log, scale)
        if response.startswith(_NO_REPLY):
            reply.response, reply.fields = "", {"error": response}
            reply.recorded = reply.recorded and reply.recorded._replace(fault="the model's call failed")
        return AnswerRow(number, first, reply)

    responses = cell_texts(by.values(*header.columns("prediction")))
    contents.answers = by.each(answer, by.numbers, found, responses, marks, logs, picks)
    by.check()
    contents.questions = list(asked.values())
    if scale > 1:
        contents.notes.append(f"{mark} was read as marks from 0 to {scale}, of which only {scale} is right.")
    return [contents]


def _texts(by: ByColumn, header: Header, name: str) -> list[str]:
    return by.texts(*header.columns(name)) if name in header else [""] * len(by.rows)


def _question(header: Header, row: Row, others: list[str], yes_no: bool) -> Question:
    letters = [key for key in string.ascii_lowercase if key in header]
    options = tuple(Option(key.upper(), text) for key in letters if (text := header.text(row, key)))
    listed = not options and "candidates" in header
    options = options or cells.choices(header.value(row, "candidates"))
    kind = Kind.CHOICE if options else Kind.LABEL if yes_no else Kind.OPEN
    options = cells.labels(("Yes", "No")) if kind is Kind.LABEL else options
    answer = header.text(row, "answer")
    # MVBench gives the option's text, and has a column that no other has.
    references = cells.references(answer, options, listed and "prefix" in header) if options else answer.split("<OR>")
    video = header.text(row, "video_path") or "/".join(
        filter(None, (header.text(row, "prefix").rstrip("/"), header.text(row, "video")))
    )
    bounded = header.text(row, "bound").lower() not in ("false", "0")
    start, end = cells.span(header.text(row, "start"), header.text(row, "end")) if bounded else (None, None)
    name = header.needed(row, "index")
    return Question(
        name,
        header.text(row, "question"),
        kind,
        options,
        tuple(filter(None, map(str.strip, references))),
        start,
        end,
        header.text(row, *_TASKS),
        fields=fields_of(row, others),
        videos=(video,) if video else (),
        position=int(name) if re.fullmatch("[0-9]{1,9}", name) else None,
    )


def _names(path: Path, scored: bool) -> tuple[RunClaim, str, str]:
    """The run, the dataset and the judge in <model>_<dataset>_<sampling>_<judge>_score."""
    stem, judge = path.stem, _NAME
    if scored and (ending := _SCORED.search(stem)):
        stem, named = stem[: ending.start()], ending["judge"] or ending["matcher"]
        judge = f"{_NAME} with {named}" if named and named not in ("openai", "exact_matching") else _NAME
    model = next((folder.name for folder in path.parents[:2] if stem.startswith(f"{folder.name}_")), "")
    if not model and (known := _DATASET.search(stem)):
        model = stem[: known.start()]
    if not model:
        return RunClaim(stem, f"{_NAME} {stem}"), "", judge
    sampling = _SAMPLING.findall(stem[len(model) :])
    settings: dict[str, Any] = {"model": model}
    for word in sampling:
        if word.endswith("frame"):
            settings["frames"] = int(word.removesuffix("frame"))
        elif word.endswith("fps"):
            settings["fps"] = word.removesuffix("fps")
        elif word in ("audio", "subs"):
            settings["audio" if word == "audio" else "subtitles"] = True
    name = " ".join([model, *(word for word in sampling if not word.endswith("pack"))])
    dataset = _SAMPLING.sub("", stem[len(model) :]).strip("_")
    return RunClaim(name, f"{_NAME} {name}", settings | {"claimed": list(settings)}), dataset, judge
