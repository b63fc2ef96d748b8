"""MimeQA's question file, and the prediction and judged files that repeat its rows."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from cuelens.core.formats.contents import AnswerRow, Contents, IdKind, StatedRun
from cuelens.core.formats.ids import numbered
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.table import Header, Row, Table, cell_text, fields_of
from cuelens.core.json_files import companion
from cuelens.core.records import Question, Reply
from cuelens.core.text import fold_text, parse_path, replace_surrogates

from .definitions import known_benchmarks

_NAME = "MimeQA"
REFERENCES = ("answer_1", "answer_2", "reference_answer", "answer")
_USED = (
    *("file", "file_name", "question", "question_type", "timestamp", *REFERENCES),
    *("generated_response", "augmented_question", "auto_eval", "auto_eval_explanation"),
)
_ENDING = re.compile(r"_annotation_(generated|auto_eval_evaluated)(?P<rest>.*)$")
_SETTING = re.compile(r"_(text-only|max-frames|fps\d|\d+frames|title_)")
_ALWAYS_SEE_VIDEO = ("internvl", "video_llama")  # their scripts put the flag in the name and do nothing else with it
_SAMPLING_STYLES = {"qwen": "qwen", "llava_video": "llava", "gpt4o": "mimeqa"}  # by the script's name


def recognises(header: Header) -> bool:
    return header.has("question", "question_type") and ("file" in header or header.has("file_name", "timestamp"))


def read(table: Table) -> list[Contents]:
    header = Header(table.columns)
    others, titles = header.others(*_USED), _titles(table.path.parent)

    def question(_: int, row: Row) -> Question:
        video, text = header.needed(row, "file", "file_name"), header.needed(row, "question")
        task = header.text(row, "question_type")
        known = known_benchmarks()[_NAME].task(task)
        start, end = (
            (None, None) if known and known.whole_video else cells.parse_interval(header.text(row, "timestamp"))
        )
        title = titles.get(parse_path(video).stem)
        return Question(
            cells.derived_id((video,), fold_text(text), start, end),
            text,
            references=tuple(dict.fromkeys(filter(None, (header.text(row, name) for name in REFERENCES)))),
            start=start,
            end=end,
            task=task,
            group=known.group if known else "",
            fields=fields_of(row, others) | ({"title": title} if title else {}),
            videos=(video,),
        )

    contents = Contents(table.path, _NAME, table.unit, len(table.rows), notes=table.notes, other_columns=others)
    contents.dataset = contents.family = contents.benchmark = _NAME
    contents.ids = IdKind.DERIVED
    contents.questions = [replace(q, position=at) for at, q in enumerate(numbered(table.each(question)))]
    if "generated_response" in header:
        replies = table.each(lambda _, row: _reply(header, row))
        # The judge may have used a reference that the file does not hold, so the rows' references are not compared.
        contents.answers = [
            AnswerRow(number, replace(about, references=()), reply)
            for (number, _), about, reply in zip(table.rows, contents.questions, replies, strict=True)
        ]
        contents.run = _run(table.path, contents.notes)
    else:
        contents.is_secondary = table.path.stem.endswith("_human")
    return [contents]


def _reply(header: Header, row: Row) -> Reply:
    verdict = cells.recorded(header.text(row, "auto_eval"), "GPT-4o", "", header.text(row, "auto_eval_explanation"))
    prompt = header.text(row, "augmented_question") or None
    return Reply(cell_text(header.value(row, "generated_response")), prompt=prompt, recorded=verdict)


def _run(path: Path, notes: list[str]) -> StatedRun:
    ending = _ENDING.search(path.stem)
    name = path.stem[: ending.start()] + ending["rest"] if ending else path.stem
    settings: dict[str, Any] = {}
    if setting := _SETTING.search(name):
        settings["model"] = name[: setting.start()]
    settings |= _frame_settings(name)
    if flag := re.search(r"text-only_(True|False)", name):
        settings["video"] = flag[1] == "False"
        if not settings["video"]:
            if name.startswith(_ALWAYS_SEE_VIDEO):
                notes.append("its name says text-only, but this model's script shows the video all the same. See Runs.")
            else:
                settings = {key: value for key, value in settings.items() if key not in ("fps", "sampling")}
                settings["frames"] = 0
    if path.parent.name == "sft" or "fine_tune" in name:
        settings = {"model": name.partition("_")[0]} | settings | {"tuning": "fine-tuned"}
    human = name.casefold() == "human" or name.casefold().startswith("human_")
    return StatedRun(name, f"{_NAME} {name}", settings | {"claimed": list(settings)} if settings else {}, human)


def _frame_settings(name: str) -> dict[str, Any]:
    """The number in a name is the most: the scripts take frames at a rate, and a short video gives fewer."""
    most = re.search(r"max-frames_(\d{1,6})|_(\d{1,6})frames", name)
    if most is None:
        return {}
    if name.startswith("internvl"):  # its script puts the numbers in the name, and always loads 8
        return {"frames": 8, "sampling": "internvl"}
    named = re.search(r"_fps(\d{1,2}(?:\.\d{1,3})?)_", name)
    rate = f"{float(named[1]) or 1:g}" if named else "1"
    settings = {"frames": int(most[1] or most[2]), "fps": rate}
    style = next((style for script, style in _SAMPLING_STYLES.items() if name.startswith(script)), None)
    return settings | {"sampling": f"{style}-{rate}fps"} if style else settings


def _titles(folder: Path) -> dict[str, str]:
    pairs = companion(folder / "file_mapping.json").items()
    return {parse_path(video).stem: replace_surrogates(title) for video, title in pairs if isinstance(title, str)}
