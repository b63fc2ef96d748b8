"""What goes to a model and comes back, whether it runs here or on a server."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuelens.core.media.orientation import Picture
from cuelens.core.records import Finish

Region = tuple[float, float, float, float]  # left, top, right and bottom, from 0 to 1

# The limits on a reply's tokens that are tried in turn. The last is only for a model that is thinking.
NEW_TOKENS, LONG_TOKENS, THINKING_TOKENS = 1024, 4096, 16_384
ALTERNATIVES = 20  # tokens whose probabilities a server is asked for at each step
SOUND_RATE = 16_000
AT_ONCE, TIMEOUT = 4, 300.0  # requests to a server, and seconds for each


@dataclass(frozen=True, eq=False)
class Message:
    prompt: str
    pictures: Sequence[Picture] = ()
    sound: NDArray[np.int16] | None = None  # one channel, at SOUND_RATE
    letters: Sequence[str] = ()  # whose probabilities are wanted
    thinking: bool | None = None
    new_tokens: int = NEW_TOKENS  # the most that it may write, thinking included
    # To pass the pictures as one video: their `frames`, which count `rate` to a second, and its `duration`.
    video: Mapping[str, Any] | None = None


class OptionProbabilities(NamedTuple):
    """The letters' probabilities at one place in a reply."""

    end: int | None  # how far `Completion.response` has got once the letter is written; None if asked for afterwards
    letters: dict[str, float]


class Completion(NamedTuple):
    """A model's reply, and what is known of how it came about. A call that fails raises an error instead."""

    response: str  # the answer, without the thinking
    details: dict[str, Any]  # the model's revision, the libraries' versions and the like
    odds: Sequence[OptionProbabilities] = ()
    finish: Finish = Finish.STOP
    thinking: str = ""  # without its tags
    prompt_tokens: int | None = None  # that the model received, with those of pictures and sound
    token_limit: int | None = None  # where it may differ from the message's, as when the context had no more room
    sound_seconds: float | None = None  # how much of the message's sound the model received

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Completion":
        """Restores a result that was sent as the JSON of its `_asdict()`."""
        result = cls(**values)
        return result._replace(odds=[OptionProbabilities(*odds) for odds in result.odds], finish=Finish(result.finish))

    @property
    def text(self) -> str:
        """The whole reply as a study keeps it: any thinking in <think> tags, then the answer."""
        if not self.thinking:
            return self.response
        if self.finish is Finish.LENGTH and not self.response:
            return f"<think>{self.thinking}"
        return f"<think>{self.thinking}</think>\n{self.response}".rstrip()


def letter_of(token: str) -> str:
    return token.strip(" \n(*▁Ġ.):")


def odds_in(steps: Any, response: str, letters: Sequence[str]) -> list[OptionProbabilities]:
    """Reads a server's log probabilities, if it gave any. Places count from the end, as thinking may be left out."""
    found, after = [], ""
    try:
        for step in reversed(steps):
            if letter_of(step["token"]) in letters and step["top_logprobs"]:
                alternatives = {other["token"]: other["logprob"] for other in step["top_logprobs"]}
                found.append(_odds_from(len(response) - len(after.rstrip()), alternatives, letters))
            after = "" if not after and step["token"] not in response else step["token"] + after
    except (KeyError, TypeError, AttributeError):
        return []
    return found[::-1]


def _odds_from(end: int, alternatives: Mapping[str, float], letters: Sequence[str]) -> OptionProbabilities:
    """From the log probabilities of the likeliest tokens. A letter may be several, such as "B" and " B"."""
    found = dict.fromkeys(letters, 0.0)
    for token, log in alternatives.items():
        if letter_of(token) in found:
            found[letter_of(token)] += math.exp(min(log, 0))
    return OptionProbabilities(end, found)
