"""Reads MimeQA's question file, and the prediction and judged files that repeat its rows. Writes cleaned questions."""

import re
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from cuelens.core.formats.contents import AnswerRow, Contents, IdKind, StatedRun
from cuelens.core.formats.protocol import InputFile, Reader, ReviewedFile, TableReader, WritingReader, WrittenFile
from cuelens.core.formats.tables import cell_styles, cells
from cuelens.core.formats.tables.ids import derived_id, number_repeated_ids
from cuelens.core.formats.tables.layout import Layout, clear_cells
from cuelens.core.formats.tables.table import Header, Row, cell_text, fields_of
from cuelens.core.json_files import read_optional_object
from cuelens.core.records import Question, Reply
from cuelens.core.text import fold_text, parse_path, replace_surrogates

from .definitions import known_benchmarks

_NAME = "MimeQA"
_REFERENCE_COLUMNS = ("answer_1", "answer_2", "reference_answer", "answer")
_KNOWN_COLUMNS = (
    *("file", "file_name", "question", "question_type", "timestamp", *_REFERENCE_COLUMNS),
    *("generated_response", "augmented_question", "auto_eval", "auto_eval_explanation"),
)
_TITLES_FILE = "file_mapping.json"
_COMPANION_FILES = {_TITLES_FILE: "MimeQA's titles", "test_files.json": "MimeQA's list of test videos"}
_RESULT_SUFFIX = re.compile(r"_annotation_(generated|auto_eval_evaluated)(?P<rest>.*)$")
_SETTING = re.compile(r"_(text-only|max-frames|fps\d|\d+frames|title_)")
_ALWAYS_SEE_VIDEO = ("internvl", "video_llama")  # their scripts put the flag in the name and do nothing else with it
_SAMPLING_STYLES = {"qwen": "qwen", "llava_video": "llava", "gpt4o": "mimeqa"}  # by the script's name


class MimeQAReader(TableReader, WritingReader):
    """MimeQA's rows have no ids, so each is derived from the video, the question's text and its interval."""

    name = _NAME

    def recognises_header(self, header: Header) -> bool:
        return header.has("question", "question_type") and ("file" in header or header.has("file_name", "timestamp"))

    def read(self, file: InputFile) -> list[Contents]:
        table, header = file.table, file.header
        others, titles = header.others(*_KNOWN_COLUMNS), _titles(table.path.parent)
        contents = Contents(table.path, _NAME, table.unit, len(table.rows), notes=table.notes, other_columns=others)
        contents.dataset = contents.family = contents.benchmark = _NAME
        contents.ids = IdKind.DERIVED
        questions = number_repeated_ids(table.map_rows(lambda _, row: _question(header, row, others, titles)))
        contents.questions = [replace(question, position=position) for position, question in enumerate(questions)]
        if "generated_response" in header:
            replies = table.map_rows(lambda _, row: _reply(header, row))
            # The judge may have used a reference that the file does not hold, so the rows' references are not compared.
            contents.answers = [
                AnswerRow(number, replace(question, references=()), reply)
                for (number, _), question, reply in zip(table.rows, contents.questions, replies, strict=True)
            ]
            contents.run = _run_in_name(table.path, contents.notes)
        else:
            contents.is_secondary = table.path.stem.endswith("_human")
        return [contents]

    def write(self, reviewed: ReviewedFile, out: Path) -> WrittenFile:
        return _MimeQALayout(reviewed.original.table, self.read(reviewed.original)).write(reviewed, out)


class MimeQACompanionReader(Reader):
    """Recognises the two lists that come with MimeQA, so that the report names them and does not call them unknown."""

    name = "MimeQA's companion files"
    title = ""
    endings = frozenset({".json"})

    def recognises(self, file: InputFile) -> bool:
        return file.path.name in _COMPANION_FILES

    def read(self, file: InputFile) -> list[Contents]:
        return [Contents(file.path, _COMPANION_FILES[file.path.name])]


def _titles(folder: Path) -> dict[str, str]:
    """Returns the videos' titles by their names, if the folder has MimeQA's list of them."""
    titles = read_optional_object(folder / _TITLES_FILE).items()
    return {parse_path(video).stem: replace_surrogates(title) for video, title in titles if isinstance(title, str)}


def _question(header: Header, row: Row, others: list[str], titles: dict[str, str]) -> Question:
    video, text = header.required_text(row, "file", "file_name"), header.required_text(row, "question")
    task_name = header.text(row, "question_type")
    task = known_benchmarks()[_NAME].task(task_name)
    start, end = (None, None) if task and task.whole_video else cells.parse_interval(header.text(row, "timestamp"))
    references = filter(None, (header.text(row, name) for name in _REFERENCE_COLUMNS))
    fields = fields_of(row, others)
    if title := titles.get(parse_path(video).stem):
        fields["title"] = title
    return Question(
        derived_id((video,), fold_text(text), start, end),
        text,
        references=tuple(dict.fromkeys(references)),
        start=start,
        end=end,
        task=task_name,
        group=task.group if task else "",
        fields=fields,
        videos=(video,),
    )


def _reply(header: Header, row: Row) -> Reply:
    explanation = header.text(row, "auto_eval_explanation")
    verdict = cells.parse_verdict(header.text(row, "auto_eval"), "GPT-4o", "", explanation)
    prompt = header.text(row, "augmented_question") or None
    return Reply(cell_text(header.value(row, "generated_response")), prompt=prompt, recorded=verdict)


def _run_in_name(path: Path, notes: list[str]) -> StatedRun:
    """Returns the run that a result file's name describes. Its settings are marked as only claimed."""
    suffix = _RESULT_SUFFIX.search(path.stem)
    name = path.stem[: suffix.start()] + suffix["rest"] if suffix else path.stem
    settings: dict[str, Any] = {}
    if first_setting := _SETTING.search(name):
        settings["model"] = name[: first_setting.start()]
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
    if settings:
        settings["claimed"] = list(settings)
    is_human = name.casefold() == "human" or name.casefold().startswith("human_")
    return StatedRun(name, f"{_NAME} {name}", settings, is_human)


def _frame_settings(name: str) -> dict[str, Any]:
    """The number of frames in a name is a limit: the scripts take frames at a rate, and a short video gives fewer."""
    limit = re.search(r"max-frames_(\d{1,6})|_(\d{1,6})frames", name)
    if limit is None:
        return {}
    if name.startswith("internvl"):  # its script puts the numbers in the name, and always loads 8
        return {"frames": 8, "sampling": "internvl"}
    stated_rate = re.search(r"_fps(\d{1,2}(?:\.\d{1,3})?)_", name)
    rate = f"{float(stated_rate[1]) or 1:g}" if stated_rate else "1"
    settings = {"frames": int(limit[1] or limit[2]), "fps": rate}
    style = next((style for script, style in _SAMPLING_STYLES.items() if name.startswith(script)), None)
    return settings | {"sampling": f"{style}-{rate}fps"} if style else settings


class _MimeQALayout(Layout):
    """MimeQA's question file, which can hold only open questions, with as many references as it has columns for."""

    def revise(self, row: Row, old: Question, new: Question) -> None:
        if new.text != old.text:
            row[self.header.column("question")] = new.text
        if (texts := cell_styles.reference_texts(new)) != list(old.references):
            columns = self.header.columns(*_REFERENCE_COLUMNS)
            row.update(zip_longest(columns, texts[: len(columns)], fillvalue=""))
        if (new.start, new.end) != (old.start, old.end):
            name = self.header.column("timestamp") or "timestamp"
            row[name] = cell_styles.interval_like(self.example_cell(row, name), new, row.get(name))

    def prepare_new_row(self, row: Row, old: Question, new: Question) -> bool:
        if not (new.videos and new.text):
            return False
        clear_cells(row, self.parts[0].other_columns)
        if old.end is None:  # the cell may hold a time that its task ignores
            clear_cells(row, self.header.columns("timestamp"))
        row[self.header.column("file", "file_name")] = new.videos[0]
        row[self.header.column("question_type")] = new.task
        return True
