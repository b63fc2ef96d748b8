"""Settles replies such as "A" where the options' own texts are letters, as for cups that are marked A, B and C."""

from collections.abc import Sequence

from cuelens.core.errors import InDoubt
from cuelens.core.formats.contents import Contents
from cuelens.core.formats.tables.settings import map_choice
from cuelens.core.records import Question, Reply


def as_keys(contents: Contents, replies: list[Reply], asked: Sequence[Question | None], setting: str) -> list[Reply]:
    """Returns the replies, with an option's key in place of each letter that the user says is its text.

    `asked` has each reply's question, and `setting` is the user's `replies`, if any. Raises InDoubt
    if a reply is one option's key and another's text, unless some other reply is only a key, which shows that the
    file's replies are keys.
    """
    by_text: dict[int, str] = {}
    for index, reply in enumerate(replies):
        letter = reply.response.strip()
        if len(letter) != 1 or not (question := asked[index]) or not question.is_lettered:
            continue
        if question.option_text(letter) is None:
            continue
        key = next((key for key, text in question.options if text == letter), None)
        if key is None and setting != "text":
            return replies
        if key not in (None, letter):
            by_text[index] = str(key)
    if not by_text or setting == "keys":
        return replies
    if setting != "text":
        index, key = next(iter(by_text.items()))
        letter, place = replies[index].response.strip(), f"{contents.unit} {contents.answers[index].number}"
        choices = [
            map_choice("replies", "=text", f"They are the options' own texts; there it is option {key}.", "Texts"),
            map_choice("replies", "=keys", f"They letter the options in order; there it is option {letter}.", "Keys"),
        ]
        doubt = f"Its options' texts are letters, so replies such as {letter} in {place} are ambiguous."
        raise InDoubt(contents.path, doubt, choices)
    return [reply.reworded(by_text[index]) if index in by_text else reply for index, reply in enumerate(replies)]
