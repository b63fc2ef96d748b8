"""Clips with a red square whose place is known, and a backend that answers from the pixels, words and sound it gets."""

import json
import math
import re
from typing import ClassVar

import numpy as np

from cuelens.app.cli import main
from cuelens.core.inference.backends.base import Abilities, Backend
from cuelens.core.inference.message import Completion, OptionProbabilities

from .footage import write_frames

RATE, SIZE = 10, (160, 120)
FLAGS = ("--backend", "looking", "--model", "looker")
QUESTIONS = "id,video,question,A,B,answer\nq,clip.mp4,Is there anything red?,Nothing,A square,B\n"
WITH_INTERVAL = "id,video,question,A,B,answer,start,end\nq,clip.mp4,Is there anything red?,Nothing,A square,B,1,2\n"


def write_cue(path, frames=range(40), at=(0.5, 0.5), sound=None):
    """Four seconds of green, with a red square in these frames. Eight frames of it are 2, 7, 12 and so on."""
    pictures = np.full((40, SIZE[1], SIZE[0], 3), (40, 110, 60), np.uint8)
    x, y = round(at[0] * SIZE[0]), round(at[1] * SIZE[1])
    pictures[list(frames), y - 3 : y + 3, x - 3 : x + 3] = (255, 0, 0)
    return write_frames(path, pictures, RATE, sound)


def has_red(pictures):
    return any(((picture[..., 0] > 170) & (picture[..., 1] < 90)).any() for picture in pictures)


class LookingBackend(Backend):
    """Says "square" if it sees red, reads "scarlet" or hears a high tone. Its certainty wavers with what it sees."""

    summary = "Looks for red."
    messages: ClassVar[list] = []

    def abilities(self, model, reporter):
        return Abilities(sees=model.name != "reader", hears=True, takes_video=True, converses=True)

    def answer(self, model, message, reporter):
        self.messages.append(message)
        is_red = has_red(message.pictures) or "scarlet" in message.prompt
        if message.sound is not None:
            is_red |= np.abs(np.diff(message.sound.astype(float))).max() > 4000
        if model.name == "distracted":  # it misses the square among many frames
            is_red &= len(message.pictures) <= 4
        chance = (0.9 if is_red and model.name != "stubborn" else 0.1) + 0.005 * len(message.pictures)
        if not message.letters:
            likelihoods = [math.log(chance if "square" in text.lower() else 1 - chance) for text in message.scored]
            return Completion("Square" if chance > 0.5 else "Nothing", log_likelihoods=likelihoods)
        nothing = re.search(r"(\w)\. Nothing", message.prompt)
        letters = {letter: 1 - chance if letter == (nothing[1] if nothing else "A") else chance for letter in "AB"}
        return Completion(max(letters, key=letters.get), probabilities=[OptionProbabilities(1, letters)])


class Commands:
    """Runs commands on one study, in this process."""

    def __init__(self, path, capsys):
        self.path, self._capsys, self.said = path, capsys, ""

    def __call__(self, command, *arguments, code=0):
        """Returns the rows that a command prints, and keeps what else it says in `said`."""
        status = main([command, str(self.path), *map(str, arguments), "--json"])
        out, self.said = self._capsys.readouterr()
        assert status == code, self.said
        return list(map(json.loads, out.splitlines()))

    def ask(self, *flags):
        return self("ask", *FLAGS, *flags)[0]

    def evidence(self, kind, *flags, code=0):
        return self("evidence", "q", "--by", kind, *FLAGS, *flags, code=code)


def mattering(rows):
    return [row["part"] for row in rows if row["matters"]]
