"""Tasks of lmms-eval that pick an option when they find none in a reply, and keep no sign that they did.

Which picks were guesses follows from what each task's parser searches a reply for.
"""

import re
from typing import NamedTuple

from cuelens.core.records import Option

_RANDOM = "no option was found in the reply, so the harness picked one at random"
_FIRST = "no option was found in the reply, so the harness took A"


class Parser(NamedTuple):
    letter: str  # a pattern that matches wherever it finds a letter; {letters} stands for the question's own
    fault: str  # what it does on finding nothing
    least_words: int | None = None  # from which length of reply it also searches for the options' texts

    def guesses(self, reply: str, options: tuple[Option, ...]) -> bool:
        for sign in ",.!?;:'":
            reply = reply.strip(sign)
        letters = "".join(key for key, _ in options) or "A-E"
        if re.search(self.letter.format(letters=f"[{letters}]"), f" {reply} "):
            return False
        if self.least_words is None or len(reply.split()) < self.least_words:
            return True
        return not any(text.lower() in f" {reply.lower()} " for _, text in options)


AV_SPEAKERBENCH = Parser(r"(?i)\b{letters}\b", _FIRST)
EGOSCHEMA = Parser(r"\({letters}\)|{letters}[ .]", _RANDOM)  # the texts that it searches for start with their letters
FALCONBENCH = Parser(r"(?!Best (?:answer|option):)[A-D]", _RANDOM, 0)
LEMONADE = Parser(r"\({letters}\)|{letters}[ .:]", _FIRST, 6)
LONGVIDEOBENCH = Parser(r"(?!Best (?:answer|option):)[A-E]", _RANDOM)
MINERVA = Parser(r"(?i:(?:answer|option)\s*(?:is|:)\s*[a-e])|(?!Answer:)[A-E]", _RANDOM)
MMMU = Parser("{letters}", _RANDOM, 6)  # what even the most lenient of its versions finds
NEXTQA = Parser(r"\({letters}\)|{letters}[ .]", _RANDOM, 6)
SCIVIDEOBENCH = Parser(r"(?!Answer:)[A-L]", _RANDOM)
SITEBENCH = Parser(r"\({letters}\)| {letters} |{letters}[.:]|: ?{letters}", _RANDOM)
WORLDSENSE = Parser("{letters}", _FIRST, 6)
