"""Reads and writes the tables that MMLA was made from: MELD's, MIntRec's, AnnoMI's and MUStARD's.

Their questions get the ids that MMLA gives them, so that the two join. All but MIntRec add what MMLA lacks: who
speaks, and what is said around a clip.
"""

from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from cuelens.core.formats.contents import AnswerRow, Contents, DialogueLine
from cuelens.core.formats.protocol import InputFile, Priority, ReviewedFile, TableReader, WritingReader, WrittenFile
from cuelens.core.formats.tables.ids import number_repeated_ids
from cuelens.core.formats.tables.layout import Layout
from cuelens.core.formats.tables.loading import TABLE_ENDINGS
from cuelens.core.formats.tables.table import BadCell, Header, Row, Table, cell_text
from cuelens.core.json_files import as_list, dig
from cuelens.core.records import Question, Reply
from cuelens.core.text import parse_number

from .datasets import MMLADataset, mmla_datasets, split_in_path
from .utterance_edits import revise_utterance

# MMLA numbers MELD's dialogues through all the splits, where MELD starts each from 0.
_MELD_FIRST_DIALOGUE = {"train": 0, "dev": 1039, "test": 1153}
_MELD_SPLIT_BY_ROWS = {9989: "train", 1109: "dev", 2610: "test"}
_ANNOMI_LABEL_COLUMNS = {"therapist": "main_therapist_behaviour", "client": "client_talk_type"}


class MELDReader(TableReader, WritingReader):
    """Reads MELD's tables of utterances and their emotions."""

    name = "MELD"

    def recognises_header(self, header: Header) -> bool:
        return header.has("utterance", "speaker", "emotion", "dialogue_id", "utterance_id")

    def read(self, file: InputFile) -> list[Contents]:
        table, header, dataset = file.table, file.header, mmla_datasets()["MELD"]
        contents = _source_contents(table, dataset, self.name, len(table.rows))
        split = _MELD_SPLIT_BY_ROWS.get(len(table.rows)) or split_in_path(table.path)
        dialogues: dict[int, list[tuple[int, DialogueLine]]] = defaultdict(list)

        def question_of(_: int, row: Row) -> Question:
            dialogue, turn = _whole_number(header, row, "dialogue_id"), _whole_number(header, row, "utterance_id")
            video = f"dia{dialogue}_utt{turn}"
            name = f"MELD_{dialogue + _MELD_FIRST_DIALOGUE[split]}_{turn}" if split else video
            # Older copies have Windows' apostrophe as a control character.
            words = header.text(row, "utterance").replace("\x92", "’")
            dialogues[dialogue].append((turn, DialogueLine(name, header.text(row, "speaker"), words)))
            question = dataset.question(name, f"{video}.mp4", words, header.text(row, "emotion"))
            fields = {column: header.text(row, column) for column in ("sentiment", "season", "episode")}
            return _with_fields(question, fields)

        contents.questions = number_repeated_ids(table.map_rows(question_of), contents.notes)
        contents.dialogues = [[line for _, line in sorted(lines)] for lines in dialogues.values()]
        contents.notes += table.notes
        return [contents]

    def write(self, reviewed: ReviewedFile, out: Path) -> WrittenFile:
        return _ScriptLayout(reviewed.original.table, self.read(reviewed.original)).write(reviewed, out)


class MIntRecReader(TableReader, WritingReader):
    """Reads MIntRec's tables of utterances and their intents."""

    name = "MIntRec"

    def recognises_header(self, header: Header) -> bool:
        return header.has("season", "episode", "clip", "text", "label")

    def read(self, file: InputFile) -> list[Contents]:
        table, header, dataset = file.table, file.header, mmla_datasets()["MIntRec"]
        contents = _source_contents(table, dataset, self.name, len(table.rows))

        def question_of(_: int, row: Row) -> Question:
            parts = [header.required_text(row, column) for column in ("season", "episode", "clip")]
            name, video = "_".join([dataset.name, *parts]), f"{'/'.join(parts)}.mp4"
            return dataset.question(name, video, header.text(row, "text"), header.text(row, "label"))

        contents.questions = number_repeated_ids(table.map_rows(question_of), contents.notes)
        contents.notes += table.notes
        return [contents]

    def write(self, reviewed: ReviewedFile, out: Path) -> WrittenFile:
        return _ScriptLayout(reviewed.original.table, self.read(reviewed.original)).write(reviewed, out)


class AnnoMIReader(TableReader, WritingReader):
    """Reads AnnoMI's therapy sessions as two datasets, the therapist's and the client's.

    The full file has a row for each annotator of an utterance. Each becomes a person's answer, and their majority
    stands as the reference.
    """

    name = "AnnoMI"
    questions_come_with_answers = True

    def recognises_header(self, header: Header) -> bool:
        return header.has("transcript_id", "utterance_id", "interlocutor", "utterance_text")

    def read(self, file: InputFile) -> list[Contents]:
        table, header = file.table, file.header
        utterances: dict[tuple[int, int], list[tuple[int, Row]]] = defaultdict(list)

        def add_row(number: int, row: Row) -> None:
            if (role := _annomi_role(header, row)) not in _ANNOMI_LABEL_COLUMNS:
                raise BadCell(f'the interlocutor is "{role[:40]}", not therapist or client.')
            utterances[_annomi_position(header, row)].append((number, row))

        table.map_rows(add_row)
        datasets = {role: mmla_datasets()[f"AnnoMi-{role}"] for role in _ANNOMI_LABEL_COLUMNS}
        by_role = {role: _source_contents(table, dataset, self.name, 0) for role, dataset in datasets.items()}
        dialogues: dict[int, list[DialogueLine]] = defaultdict(list)
        for (transcript, turn), rows in sorted(utterances.items()):
            _, first_row = rows[0]
            role, words = _annomi_role(header, first_row), header.text(first_row, "utterance_text")
            name = f"{datasets[role].name}_{transcript}_{turn}"
            labelled = [
                (number, row, label)
                for number, row in rows
                if (label := header.text(row, _ANNOMI_LABEL_COLUMNS[role])).lower() not in ("", "n/a")
            ]
            question = datasets[role].question(name, f"{name}.mp4", words, _majority([label for *_, label in labelled]))
            fields = {column: header.text(first_row, column) for column in ("topic", "mi_quality")}
            question = _with_fields(question, fields)
            dialogues[transcript].append(DialogueLine(name, role, words))
            contents, about = by_role[role], replace(question, references=())
            contents.questions.append(question)
            contents.rows += len(rows)
            for number, row, label in labelled:
                if annotator := header.text(row, "annotator_id"):
                    run = f"AnnoMI annotator {annotator}"
                    contents.answers.append(AnswerRow(number, about, Reply(label), run, human=True))
        parts = [contents for contents in by_role.values() if contents.questions]
        parts[0].dialogues = list(dialogues.values())
        parts[0].notes += table.notes
        return parts

    def write(self, reviewed: ReviewedFile, out: Path) -> WrittenFile:
        return _AnnoMILayout(reviewed.original.table, self.read(reviewed.original)).write(reviewed, out)


class MUStARDReader(WritingReader):
    """Reads MUStARD's sarcasm_data.json, which is one object with an entry for each clip."""

    name = "MUStARD"
    endings = TABLE_ENDINGS
    priority = Priority.BY_CONTENT

    def recognises(self, file: InputFile) -> bool:
        first = next(iter(file.table.top_object.values()), None)
        return isinstance(first, dict) and {"utterance", "speaker", "context", "sarcasm"} <= first.keys()

    def read(self, file: InputFile) -> list[Contents]:
        table, dataset = file.table, mmla_datasets()["MUStARD"]
        contents = _source_contents(table, dataset, self.name, len(table.top_object))
        for number, (key, entry) in enumerate(table.top_object.items(), 1):
            if not isinstance(dig(entry, "utterance"), str) or not isinstance(entry.get("sarcasm"), bool):
                raise table.error(number, f'"{key[:40]}" lacks its utterance, or true or false for sarcasm.')
            name, words = f"{dataset.name}_{cell_text(key)}", cell_text(entry["utterance"]).strip()
            label = "sarcastic" if entry["sarcasm"] else "sincere"
            question = dataset.question(name, f"{cell_text(key)}.mp4", words, label)
            contents.questions.append(_with_fields(question, {"show": cell_text(entry.get("show"))}))
            context = [
                DialogueLine("", cell_text(dig(entry, "context_speakers", index)), cell_text(text))
                for index, text in enumerate(as_list(entry.get("context")))
            ]
            contents.dialogues.append([*context, DialogueLine(name, cell_text(entry.get("speaker")), words)])
        return [contents]

    def write(self, reviewed: ReviewedFile, out: Path) -> WrittenFile:
        return _MUStARDLayout(reviewed.original.table, self.read(reviewed.original)).write(reviewed, out)


def _source_contents(table: Table, dataset: MMLADataset, file_format: str, rows: int) -> Contents:
    contents = dataset.empty_contents(table, file_format)
    contents.rows, contents.is_source_table, contents.dataset = rows, True, f"{dataset.name}-source"
    return contents


def _with_fields(question: Question, fields: dict[str, str]) -> Question:
    return replace(question, fields={**question.fields, **{name: text for name, text in fields.items() if text}})


def _whole_number(header: Header, row: Row, column: str) -> int:
    number = parse_number(header.required_text(row, column))
    if number is None or not number.is_integer():
        raise BadCell(f'{column} "{header.text(row, column)[:40]}" is not a whole number.')
    return int(number)


def _annomi_role(header: Header, row: Row) -> str:
    return header.text(row, "interlocutor").lower()


def _annomi_position(header: Header, row: Row) -> tuple[int, int]:
    return _whole_number(header, row, "transcript_id"), _whole_number(header, row, "utterance_id")


def _majority(labels: list[str]) -> str:
    """Returns the commonest label, or an empty string if there is none or two are tied."""
    votes = Counter(labels).most_common(2)
    is_tied = len(votes) == 2 and votes[0][1] == votes[1][1]
    return votes[0][0] if votes and not is_tied else ""


class _ScriptLayout(Layout):
    """MELD's or MIntRec's table. A row is a line of a script, so none can be added."""

    def revise(self, row: Row, old: Question, new: Question) -> None:
        utterance, label = self.header.column("utterance", "text"), self.header.column("emotion", "label")
        revise_utterance(old, new, (row, utterance), (row, label))

    def prepare_new_row(self, row: Row, old: Question, new: Question) -> bool:
        return False


class _AnnoMILayout(_ScriptLayout):
    def question_of_each_row(self) -> list[Question]:
        by_position = {tuple(map(int, question.id.split("_")[1:])): question for question in self.questions}
        return [by_position[_annomi_position(self.header, row)] for row in self.rows]

    def revise(self, row: Row, old: Question, new: Question) -> None:
        label_column = self.header.column(_ANNOMI_LABEL_COLUMNS[_annomi_role(self.header, row)], "label")
        # What a named annotator said is not ours to change.
        label = None if "annotator_id" in self.header else (row, label_column)
        revise_utterance(old, new, (row, self.header.column("utterance_text")), label)


class _MUStARDLayout(_ScriptLayout):
    def __init__(self, table: Table, parts: list[Contents]) -> None:
        super().__init__(table, parts)
        self.rows = list(table.top_object.values())

    def fits(self, out: Path) -> bool:
        return False

    def revise(self, row: Row, old: Question, new: Question) -> None:
        revise_utterance(old, new, (row, "utterance"), None)
        if new.references[:1] in (("sarcastic",), ("sincere",)):
            row["sarcasm"] = new.references[0] == "sarcastic"
