"""Reads the options' probabilities from a server's log probabilities. OpenAI and Ollama give them in the same form."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from cuelens.core.inference.message import OptionProbabilities, letter_of

# The parameters that ask for the 20 likeliest tokens at each step.
LOGPROBS_PARAMETERS = {"logprobs": True, "top_logprobs": 20}


def probabilities_in(steps: Any, response: str, letters: Sequence[str]) -> list[OptionProbabilities]:
    """Returns the letters' probabilities at each place where the response has a letter, or none if `steps` lacks them.

    Places are counted from the end, because the steps may include thinking that the response leaves out.
    """
    places = []
    text_after = ""
    try:
        for step in reversed(steps):
            if letter_of(step["token"]) in letters and step["top_logprobs"]:
                logprobs = {candidate["token"]: candidate["logprob"] for candidate in step["top_logprobs"]}
                end = len(response) - len(text_after.rstrip())
                places.append(OptionProbabilities(end, _by_letter(logprobs, letters)))
            if text_after or step["token"] in response:  # end tokens are no part of the response
                text_after = step["token"] + text_after
    except (KeyError, TypeError, AttributeError):
        return []
    return places[::-1]


def _by_letter(logprobs: Mapping[str, float], letters: Sequence[str]) -> dict[str, float]:
    """Adds up the probabilities of each letter's tokens. A letter may have several, such as "B" and " B"."""
    probabilities = dict.fromkeys(letters, 0.0)
    for token, logprob in logprobs.items():
        if letter_of(token) in probabilities:
            probabilities[letter_of(token)] += math.exp(min(logprob, 0))
    return probabilities
