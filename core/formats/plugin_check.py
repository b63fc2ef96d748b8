"""Checks a reader that a plug-in adds, and guards its code, so that a fault costs only the file that it was given."""

from typing import Any

from cuelens.core.plugins.guard import PluginGuard, Rule, require, require_attributes, require_endings
from cuelens.core.records import Question, Reply

from .contents import AnswerRow, Contents
from .protocol import CannotWrite, InputFile, Reader, WritingReader, WrittenFile
from .tables.table import NotATable


def checked_reader(name: str, reader: Any, guard: PluginGuard) -> Reader:
    """Returns the reader with its methods guarded. Raises WrongShape if it is no usable reader."""
    require(isinstance(reader, Reader), "it must be an instance of a subclass of Reader")
    require_attributes(reader, name=str, title=str, endings=(frozenset, set, tuple), priority=int)
    require(reader.name == name, "it must be registered under its `name`")
    require_endings(reader.endings)
    rules = {
        "recognises": Rule(error=_skipping_error),
        "recognises_header": Rule(instead=lambda *_: False),
        "read": Rule(_check_contents, error=_skipping_error),
        "write": Rule(
            _check_written, error=lambda message, *_: CannotWrite(message.rstrip(".")), passes=(CannotWrite,)
        ),
    }
    guard.wrap_methods(type(reader), WritingReader, rules, defaults=True)
    checked: Reader = reader
    return checked


def _skipping_error(message: str, _reader: Reader, file: InputFile) -> NotATable:
    """The import of a folder skips a file with this error, and goes on."""
    return NotATable(file.path, message)


def _check_contents(parts: Any, reader: Reader, file: InputFile) -> None:
    require(isinstance(parts, list) and all(isinstance(part, Contents) for part in parts), "it must return [Contents]")
    for part in parts:
        require(part.path == file.path, "the `path` of its Contents must be the file's")
        require(all(isinstance(row, AnswerRow) for row in part.answers), "its `answers` must be AnswerRows")
        replies = (row.reply for row in part.answers)
        require(all(isinstance(reply, Reply) for reply in replies), "each answer's `reply` must be a Reply")
        for question in (*part.questions, *(row.about for row in part.answers)):
            require(isinstance(question, Question), "its questions must be Questions")
            texts = question.id, question.text, *question.references, *question.videos
            require(all(isinstance(text, str) for text in texts), "a question's id, text and references must be texts")
        part.format = part.format or reader.name  # so that the report says who read the file
        part.rows = part.rows or len(part.answers) or len(part.questions)


def _check_written(written: object, *_: object) -> None:
    require(isinstance(written, WrittenFile), "it must return a WrittenFile")
