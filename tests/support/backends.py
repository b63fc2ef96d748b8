"""A backend that is added as a plug-in would add it: one module, and one registration."""

from contextlib import contextmanager

from cuelens.core.inference.backends import BACKENDS
from cuelens.core.inference.backends.base import Backend
from cuelens.core.inference.message import Completion, OptionProbabilities


class CountingBackend(Backend):
    summary = "Answers by the number of frames."

    def answer(self, model, message, reporter):
        if "Verdict" in message.prompt:
            return Completion("Verdict: wrong")
        letter = "B" if len(message.pictures) > 4 else "A"
        letters = {other: 3 if other == letter else 0.5 for other in message.letters}
        return Completion(letter, probabilities=[OptionProbabilities(1, letters)])


@contextmanager
def registered(name, backend):
    BACKENDS.register(name, backend)
    try:
        yield
    finally:
        BACKENDS.unregister(name)
