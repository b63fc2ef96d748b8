"""Two readers that CueLens does not have: one for a new ending that is no table, and one for a table."""

import json
import tomllib
from contextlib import contextmanager

from cuelens.core.formats.contents import AnswerRow, Contents
from cuelens.core.formats.protocol import CannotWrite, TableReader, WritingReader, WrittenFile
from cuelens.core.formats.registry import READERS, register_reader
from cuelens.core.records import Kind, Option, Question, Reply
from cuelens.core.text_files import read_start, read_text

QUIZ = """# quiz
wave = {ask = "Who waves?", pick = ["he", "she"], key = "B"}
sit = {ask = "Who sits?", pick = ["he", "she"], key = "A"}
"""


class QuizReader(WritingReader):
    name = "Quiz"
    endings = frozenset({".quiz"})

    def recognises(self, file):
        return read_start(file.path, 100).startswith("# quiz")

    def read(self, file):
        questions = [
            Question(name, entry["ask"], Kind.CHOICE, tuple(map(Option, "ABCD", entry["pick"])), (entry["key"],))
            for name, entry in tomllib.loads(read_text(file.path)).items()
        ]
        return [Contents(file.path, self.name, rows=len(questions), questions=questions)]

    def write(self, reviewed, out):
        if out.suffix != ".quiz":
            raise CannotWrite("a quiz must end in .quiz")
        questions = [current.question for current in reviewed.questions]
        lines = ["# quiz"]
        for question in questions:
            ask, pick = json.dumps(question.text), json.dumps([text for _, text in question.options])
            lines.append(f'{question.id} = {{ask = {ask}, pick = {pick}, key = "{question.references[0]}"}}')
        out.write_text("\n".join(lines))
        return WrittenFile(questions)


class PollReader(TableReader):
    name = "Poll"

    def recognises_header(self, header):
        return header.has("ticket", "vote")

    def read(self, file):
        def answer_of(number, row):
            question = Question(file.header.required_text(row, "ticket"), "")
            return AnswerRow(number, question, Reply(file.header.text(row, "vote")))

        answers = file.table.map_rows(answer_of)
        return [Contents(file.path, self.name, rows=len(answers), answers=answers)]


@contextmanager
def registered(*readers):
    for reader in readers:
        register_reader(reader)
    try:
        yield
    finally:
        for reader in readers:
            READERS.unregister(reader.name)
