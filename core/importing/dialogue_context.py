"""Gives the clip of each utterance its speaker and the dialogue around it.

MMLA's question files have neither. They come from the tables that MMLA was made from, such as MELD's, once those are
imported too.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from cuelens.core.formats.contents import DialogueLine
from cuelens.core.study import Study, clips, sources
from cuelens.core.study.questions import StoredQuestion

from .datasets import Dataset
from .similarity import letters_of, same_words
from .source_files import DIALOGUES

_LINES_BEFORE, _LINES_AFTER = 4, 2  # of context
_MIN_LETTERS = 25  # that two dialogues must share to be the same one; fewer could be said in any
_MIN_SHARE = 0.6  # likewise, of all the letters

_Dialogues = list[list[DialogueLine]]
_LinePosition = tuple[int, int]  # the index of a dialogue, and of a line in it


def add_to_clips(study: Study, datasets: Iterable[Dataset]) -> list[str]:
    """Describes the clips. Returns a note for each dataset of which some utterances are in no table."""
    notes, dialogues_by_format = [], _stored_dialogues(study)
    for dataset in datasets:
        corpus = dataset.info.get("family", "").partition("-")[0].casefold()
        utterances = [stored for stored in dataset.questions.values() if "utterance" in stored.question.fields]
        if not (utterances and (dialogues := dialogues_by_format.get(corpus))):
            continue
        positions = dict(_match_by_id(utterances, dialogues))
        if corpus == "meld":
            positions |= _match_by_words([stored for stored in utterances if stored.row not in positions], dialogues)
        for stored in utterances:
            if stored.clip and stored.row in positions:
                dialogue, index = positions[stored.row]
                lines = dialogues[dialogue]
                first = 0 if corpus == "mustard" else max(index - _LINES_BEFORE, 0)  # MUStARD chose each one's context
                nearby = enumerate(lines[first : index + _LINES_AFTER + 1], first)
                context = [[line.speaker, line.text, number == index] for number, line in nearby]
                clips.describe(study, stored.clip, {"speaker": lines[index].speaker, "dialogue": context})
        if missing := len(utterances) - len(positions):
            notes.append(
                f"{dataset.name}: {missing:,} of {len(utterances):,} utterances have no speaker, "
                "because no imported table has their words in that place."
            )
    return notes


def _stored_dialogues(study: Study) -> dict[str, _Dialogues]:
    """Returns the dialogues of all imported tables, by their format in lower case."""
    by_source = sources.info_entries(study.db, DIALOGUES)
    by_format: dict[str, _Dialogues] = defaultdict(list)
    for source in sources.load(study.db):
        for lines in by_source.get(source.row, ()):
            by_format[source.format.casefold()].append([DialogueLine(*line) for line in lines])
    return by_format


def _match_by_id(utterances: list[StoredQuestion], dialogues: _Dialogues) -> Iterator[tuple[int, _LinePosition]]:
    """Yields the row and position of each utterance whose id is that of a line with the same words."""
    by_id = {line.id: (number, index) for number, lines in enumerate(dialogues) for index, line in enumerate(lines)}
    for stored in utterances:
        position = by_id.get(stored.question.id)
        if position and same_words(stored.question.fields["utterance"], dialogues[position[0]][position[1]].text):
            yield stored.row, position


def _match_by_words(utterances: list[StoredQuestion], dialogues: _Dialogues) -> dict[int, _LinePosition]:
    """Returns positions by row, for MELD-DA. It numbers MELD's dialogues differently, so each is found by its lines."""
    by_words: dict[str, list[_LinePosition]] = defaultdict(list)
    for number, lines in enumerate(dialogues):
        for index, line in enumerate(lines):
            by_words[letters_of(line.text)].append((number, index))
    groups: dict[str, list[tuple[StoredQuestion, str]]] = defaultdict(list)  # by the dialogue that their ids name
    for stored in utterances:
        groups[stored.question.id.rpartition("_")[0]].append((stored, letters_of(stored.question.fields["utterance"])))

    positions = {}
    for group in groups.values():
        distinct_words = {words for _, words in group}
        shared_letters: Counter[int] = Counter()  # by dialogue
        for words in distinct_words:
            shared_letters.update({number: len(words) for number, _ in by_words.get(words, ())})
        (best, most), (_, second_most) = [*shared_letters.most_common(2), (0, 0), (0, 0)][:2]
        if most == second_most or most < max(_MIN_LETTERS, _MIN_SHARE * sum(map(len, distinct_words))):
            continue
        for stored, words in group:
            indices = [index for number, index in by_words.get(words, ()) if number == best]
            if len(indices) > 1:  # it is said twice, so the number at the end of the ids decides
                turn = stored.question.id.rpartition("_")[2]
                indices = [
                    index for index in indices if dialogues[best][index].id.endswith((f"_{turn}", f"_utt{turn}"))
                ]
            if len(indices) == 1:
                positions[stored.row] = best, indices[0]
    return positions
