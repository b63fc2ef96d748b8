"""The tables that MMLA was made from. MELD, MUStARD and AnnoMI know who speaks, and what is said around a clip."""

from collections import Counter, defaultdict
from dataclasses import replace

from cuelens.core.formats.contents import AnswerRow, Contents, DialogueLine
from cuelens.core.formats.ids import numbered
from cuelens.core.formats.tables.table import BadCell, Header, Row, Table, cell_text
from cuelens.core.json_files import dig, listed
from cuelens.core.records import Question, Reply
from cuelens.core.text import parse_number

from .datasets import MMLADataset, sources, split_of

# MMLA numbers MELD's dialogues through all the splits, where MELD starts each from 0.
_MELD_FIRST = {"train": 0, "dev": 1039, "test": 1153}
_MELD_ROWS = {9989: "train", 1109: "dev", 2610: "test"}
ANNOMI_LABELS = {"therapist": "main_therapist_behaviour", "client": "client_talk_type"}
_MELD = ("utterance", "speaker", "emotion", "dialogue_id", "utterance_id")
_ANNOMI = ("transcript_id", "utterance_id", "interlocutor", "utterance_text")
_MINTREC = ("season", "episode", "clip", "text", "label")


def recognises(header: Header) -> bool:
    return any(header.has(*columns) for columns in (_MELD, _ANNOMI, _MINTREC))


def read(table: Table) -> list[Contents]:
    header = Header(table.columns)
    parts = (_meld if header.has(*_MELD) else _annomi if header.has(*_ANNOMI) else _mintrec)(table, header)
    parts[0].notes += table.notes
    return parts


def is_mustard(table: Table) -> bool:
    first = next(iter(table.whole.values()), None)
    return isinstance(first, dict) and {"utterance", "speaker", "context", "sarcasm"} <= first.keys()


def read_mustard(table: Table) -> list[Contents]:
    source = sources()["MUStARD"]
    contents = _pool(table, source, "MUStARD", len(table.whole))
    for number, (key, entry) in enumerate(table.whole.items(), 1):
        if not isinstance(dig(entry, "utterance"), str) or not isinstance(entry.get("sarcasm"), bool):
            raise table.error(number, f'"{key[:40]}" lacks its utterance, or true or false for sarcasm.')
        name, words = f"{source.name}_{cell_text(key)}", cell_text(entry["utterance"]).strip()
        question = source.question(name, f"{cell_text(key)}.mp4", words, "sarcastic" if entry["sarcasm"] else "sincere")
        contents.questions.append(_with(question, show=cell_text(entry.get("show"))))
        before = [
            DialogueLine("", cell_text(dig(entry, "context_speakers", at)), cell_text(text))
            for at, text in enumerate(listed(entry.get("context")))
        ]
        contents.dialogues.append([*before, DialogueLine(name, cell_text(entry.get("speaker")), words)])
    return [contents]


def _meld(table: Table, header: Header) -> list[Contents]:
    source = sources()["MELD"]
    contents = _pool(table, source, "MELD", len(table.rows))
    split = _MELD_ROWS.get(len(table.rows)) or split_of(table.path)
    dialogues: dict[int, list[tuple[int, DialogueLine]]] = defaultdict(list)

    def question(_: int, row: Row) -> Question:
        dialogue, turn = _whole(header, row, "dialogue_id"), _whole(header, row, "utterance_id")
        own = f"dia{dialogue}_utt{turn}"
        name = f"MELD_{dialogue + _MELD_FIRST[split]}_{turn}" if split else own
        # Older copies have Windows' apostrophe as a control character.
        words = header.text(row, "utterance").replace("\x92", "’")
        dialogues[dialogue].append((turn, DialogueLine(name, header.text(row, "speaker"), words)))
        found = source.question(name, f"{own}.mp4", words, header.text(row, "emotion"))
        return _with(found, **{column: header.text(row, column) for column in ("sentiment", "season", "episode")})

    contents.questions = numbered(table.each(question), contents.notes)
    contents.dialogues = [[line for _, line in sorted(lines)] for lines in dialogues.values()]
    return [contents]


def _mintrec(table: Table, header: Header) -> list[Contents]:
    source = sources()["MIntRec"]
    contents = _pool(table, source, "MIntRec", len(table.rows))

    def question(_: int, row: Row) -> Question:
        place = [header.needed(row, column) for column in _MINTREC[:3]]
        name = "_".join([source.name, *place])
        return source.question(name, f"{'/'.join(place)}.mp4", header.text(row, "text"), header.text(row, "label"))

    contents.questions = numbered(table.each(question), contents.notes)
    return [contents]


def _annomi(table: Table, header: Header) -> list[Contents]:
    """The full file has a row for each annotator of an utterance. Their majority stands as its reference."""
    utterances: dict[tuple[int, int], list[tuple[int, Row]]] = defaultdict(list)

    def sort(number: int, row: Row) -> None:
        if (role := header.text(row, "interlocutor").lower()) not in ANNOMI_LABELS:
            raise BadCell(f'the interlocutor is "{role[:40]}", not therapist or client.')
        utterances[annomi_place(header, row)].append((number, row))

    table.each(sort)
    parts = {role: _pool(table, sources()[f"AnnoMi-{role}"], "AnnoMI", 0) for role in ANNOMI_LABELS}
    dialogues: dict[int, list[DialogueLine]] = defaultdict(list)
    for (transcript, turn), rows in sorted(utterances.items()):
        first = rows[0][1]
        role = header.text(first, "interlocutor").lower()
        contents, source = parts[role], sources()[f"AnnoMi-{role}"]
        name, words = f"{source.name}_{transcript}_{turn}", header.text(first, "utterance_text")
        labels = [(number, row, header.text(row, ANNOMI_LABELS[role])) for number, row in rows]
        labels = [(number, row, label) for number, row, label in labels if label.lower() not in ("", "n/a")]
        votes = [*Counter(label for _, _, label in labels).most_common(2), ("", 0), ("", 0)]
        question = source.question(name, f"{name}.mp4", words, votes[0][0] if votes[0][1] > votes[1][1] else "")
        question = _with(question, **{column: header.text(first, column) for column in ("topic", "mi_quality")})
        contents.questions.append(question)
        contents.rows += len(rows)
        dialogues[transcript].append(DialogueLine(name, role, words))
        about = replace(question, references=())
        for number, row, label in labels:
            if annotator := header.text(row, "annotator_id"):
                contents.answers.append(AnswerRow(number, about, Reply(label), f"AnnoMI annotator {annotator}", True))
    found = [contents for contents in parts.values() if contents.questions]
    found[0].dialogues = list(dialogues.values())
    return found


def annomi_place(header: Header, row: Row) -> tuple[int, int]:
    return _whole(header, row, "transcript_id"), _whole(header, row, "utterance_id")


def _pool(table: Table, source: MMLADataset, name: str, rows: int) -> Contents:
    contents = source.contents(table, name)
    contents.rows, contents.is_source_table, contents.dataset = rows, True, f"{source.name}-source"
    return contents


def _with(question: Question, **fields: str) -> Question:
    return replace(question, fields={**question.fields, **{name: text for name, text in fields.items() if text}})


def _whole(header: Header, row: Row, column: str) -> int:
    number = parse_number(header.needed(row, column))
    if number is None or not number.is_integer():
        raise BadCell(f'{column} "{header.text(row, column)[:40]}" is not a whole number.')
    return int(number)
