"""Calls a user's function with a message, going by its parameters' names, and checks what it returns."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from cuelens.core.errors import CueLensError, first_line
from cuelens.core.inference.message import SOUND_RATE, WHOLE_REPLY, Completion, Message, OptionProbabilities, letter_of
from cuelens.core.text import replace_surrogates
from cuelens.core.workers.errors import QuestionRejected

ModelFunction = Callable[..., str | tuple[str, Mapping[str, float] | None] | None]

_ON_REQUEST = ("times", "sound", "sound_rate", "letters", "history")
_HOW_TO_RETURN = 'Return the reply as text, or with its probabilities, as in ("B", {"A": 0.2, "B": 0.8}).'


def function_name(function: object) -> str:
    """Returns what the user calls a function, a lambda, a partial or a callable object."""
    while isinstance(function, partial):
        function = function.func
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


class FunctionCall:
    """One function, and which part of a message goes to each of its parameters.

    Making one raises CueLensError if the function cannot be called as a model.
    """

    def __init__(self, function: ModelFunction) -> None:
        self.function, self._name = function, function_name(function)
        if inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__):
            raise CueLensError(f"{self._name} is async. Give a plain function, which waits for the reply.")
        try:
            signature = inspect.signature(function)
        except (TypeError, ValueError) as error:
            raise CueLensError(f"The parameters of {self._name} are not known. Wrap it in a function.") from error
        fixed = function.keywords if isinstance(function, partial) else {}
        parameters = [each for each in signature.parameters.values() if each.name not in fixed]
        by_name = [each.name for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]
        self.extras = [name for name in _ON_REQUEST if name in by_name]
        self._by_position, self._by_name = _placed(parameters, by_name)
        try:
            signature.bind(*self._by_position, **dict.fromkeys([*self._by_name, *self.extras]))
        except TypeError as error:
            raise CueLensError(
                f"{self._name} cannot be the model: {error}. It must take (frames, prompt), and may also name "
                f"{', '.join(_ON_REQUEST)}. Any other parameter needs a default."
            ) from None

    def answer(self, message: Message) -> Completion:
        """Returns the function's reply. Raises QuestionRejected if it raises, or returns something else."""
        asked = [message.prompt, *(words for _, words in message.later_turns)]
        # The arrays are copies, because they are cached and the function may draw on them.
        values: dict[str, Any] = {
            "frames": [picture.copy() for picture in message.pictures],
            "prompt": asked[-1],
            "times": list(message.times),
            "sound": None if message.sound is None else message.sound.astype("float32") / 32768,
            "sound_rate": SOUND_RATE,
            "letters": list(message.letters),
            "history": list(zip(asked, (reply for reply, _ in message.later_turns), strict=False)),
        }
        named = {name: values[name] for name in (*self._by_name, *self.extras)}
        try:
            returned = self.function(*(values[name] for name in self._by_position), **named)
        except Exception as error:
            cause = f"{type(error).__name__}: {first_line(error)}" if str(error).strip() else type(error).__name__
            raise QuestionRejected(f"{self._name} raised {cause.rstrip('.')}.") from error
        text, shares = returned if isinstance(returned, tuple) and len(returned) == 2 else (returned, None)
        if not isinstance(text, str) or not isinstance(shares, Mapping | None):
            found = "None" if returned is None else f"{returned!r:.60}"
            raise QuestionRejected(f"{self._name} returned {found}. {_HOW_TO_RETURN}")
        probabilities = [self._probabilities(shares, message.letters)] if shares and message.letters else []
        return Completion(replace_surrogates(str(text)), probabilities=probabilities)

    def _probabilities(self, shares: Mapping[Any, Any], letters: Sequence[str]) -> OptionProbabilities:
        """Letters that the question lacks are dropped, so that a function may always give those of A to E."""
        try:
            given = {letter_of(str(key)): float(value) for key, value in shares.items()}
        except (TypeError, ValueError, RuntimeError):
            given = {}
        if not given or not all(math.isfinite(value) and value >= 0 for value in given.values()):
            raise QuestionRejected(
                f"{self._name} returned the probabilities {shares!r:.60}. Each must be a number from 0 up, and not a "
                "logit or a logarithm."
            )
        if given.keys().isdisjoint(letters):
            raise QuestionRejected(
                f"{self._name} returned probabilities for {', '.join(given):.60}. Give them by the options' letters: "
                f"{', '.join(letters)}."
            )
        return OptionProbabilities(WHOLE_REPLY, {letter: given.get(letter, 0.0) for letter in letters})


def _placed(parameters: Sequence[inspect.Parameter], by_name: Sequence[str]) -> tuple[list[str], list[str]]:
    """Returns which of the frames and the prompt go by position, in their order, and which by name."""
    first_two = [each.name for each in parameters[:2] if each.kind is not each.KEYWORD_ONLY]
    is_prompt_first = first_two[:1] == ["prompt"] or first_two[1:] == ["frames"]
    order = ["prompt", "frames"] if is_prompt_first else ["frames", "prompt"]
    named = [name for name in order if name in by_name and name not in first_two]
    return [name for name in order if name not in named], named
