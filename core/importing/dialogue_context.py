"""Gives MMLA's clips their speaker and the dialogue around them, from the tables that it was made from."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from cuelens.core.formats.contents import DialogueLine
from cuelens.core.study import Study, clips
from cuelens.core.study.questions import StoredQuestion

from .datasets import Dataset
from .similarity import bare_words, same_words

_BEFORE, _AFTER = 4, 2  # lines of context
_LEAST_LETTERS = 25  # fewer could be said in any dialogue
_LEAST_SHARE = 0.6

Place = tuple[int, int]  # a dialogue and a line in it


def fill_in(study: Study, datasets: Iterable[Dataset]) -> list[str]:
    """Returns a note for each dataset of which some utterances are in no table."""
    notes = []
    tables: dict[str, list[list[DialogueLine]]] = defaultdict(list)
    for name, found in study.db.execute("SELECT format, json_extract(info, '$.dialogues') FROM sources"):
        tables[name.casefold()] += [[DialogueLine(*line) for line in lines] for lines in json.loads(found or "[]")]
    for dataset in datasets:
        table = dataset.info.get("family", "").partition("-")[0].casefold()
        spoken = [stored for stored in dataset.questions.values() if "utterance" in stored.question.fields]
        if not (spoken and (dialogues := tables.get(table))):
            continue
        places = dict(_by_id(spoken, dialogues))
        if table == "meld":
            places |= _by_dialogue([stored for stored in spoken if stored.row not in places], dialogues)
        for stored in spoken:
            if stored.clip and stored.row in places:
                number, at = places[stored.row]
                lines, first = dialogues[number], max(at - _BEFORE, 0) if table != "mustard" else 0
                around = [
                    [line.speaker, line.text, n == at] for n, line in enumerate(lines[first : at + _AFTER + 1], first)
                ]
                clips.describe(study, stored.clip, {"speaker": lines[at].speaker, "dialogue": around})
        if len(places) < len(spoken):
            notes.append(
                f"{dataset.name}: {len(spoken) - len(places):,} of {len(spoken):,} utterances have no speaker, "
                "because no imported table has their words in that place."
            )
    return notes


def _by_id(spoken: list[StoredQuestion], dialogues: list[list[DialogueLine]]) -> Iterator[tuple[int, Place]]:
    known = {line.id: (number, at) for number, lines in enumerate(dialogues) for at, line in enumerate(lines)}
    for stored in spoken:
        place = known.get(stored.question.id)
        if place and same_words(stored.question.fields["utterance"], dialogues[place[0]][place[1]].text):
            yield stored.row, place


def _by_dialogue(spoken: list[StoredQuestion], dialogues: list[list[DialogueLine]]) -> dict[int, Place]:
    """MELD-DA numbers the same dialogues differently, so a dialogue is known by having most of the same lines."""
    said_at: dict[str, list[Place]] = defaultdict(list)
    for number, lines in enumerate(dialogues):
        for at, line in enumerate(lines):
            said_at[bare_words(line.text)].append((number, at))
    groups: dict[str, list[tuple[StoredQuestion, str]]] = defaultdict(list)
    for stored in spoken:
        groups[stored.question.id.rpartition("_")[0]].append((stored, bare_words(stored.question.fields["utterance"])))

    places = {}
    for group in groups.values():
        letters: Counter[int] = Counter()
        for words in {words for _, words in group}:
            letters.update(dict.fromkeys((number for number, _ in said_at.get(words, ())), len(words)))
        (best, most), (_, next_most) = [*letters.most_common(2), (0, 0), (0, 0)][:2]
        if most == next_most or most < max(_LEAST_LETTERS, _LEAST_SHARE * sum(map(len, {w for _, w in group}))):
            continue
        for stored, words in group:
            found = [place for place in said_at.get(words, ()) if place[0] == best]
            if len(found) > 1:  # said twice: the same number decides
                turn = stored.question.id.rpartition("_")[2]
                found = [place for place in found if dialogues[best][place[1]].id.endswith((f"_{turn}", f"_utt{turn}"))]
            if len(found) == 1:
                places[stored.row] = found[0]
    return places
