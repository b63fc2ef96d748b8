"""Asks a model through OpenAI's chat interface, which vLLM, SGLang, llama.cpp and most hosted services also offer.

A request has the frames as PNG, and asks for temperature 0, for `logprobs`, and for thinking by both
`chat_template_kwargs` and `reasoning_effort`. What a model refuses is left out, `max_tokens` becomes
`max_completion_tokens` when the server says so, and a token limit that is too large is halved. The parameters that
were sent are stored with the answer as "request".
"""

import base64
import io
import json
import re
import wave
from collections.abc import Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cuelens.core.errors import CueLensError
from cuelens.core.inference.message import SOUND_RATE, Completion, Message
from cuelens.core.inference.pictures import encode_picture
from cuelens.core.records import Finish
from cuelens.core.text import replace_surrogates
from cuelens.core.workers.errors import QuestionRejected
from cuelens.core.workers.progress import ProgressReporter

from .client import BadRequest, ReportedError, ServerClient
from .logprobs import LOGPROBS_PARAMETERS, probabilities_in

_FINISHES = dict.fromkeys(("length", "max_tokens", "model_length", "model_context_window_exceeded"), Finish.LENGTH)
_FINISHES |= dict.fromkeys(("content_filter", "refusal", "safety", "recitation", "prohibited_content"), Finish.FILTER)
_FAILED_FINISHES = ("error", "abort", "insufficient_system_resource")
# For each parameter that a request can do without, the words by which an error names it.
_OPTIONAL_PARAMETERS = {
    "max_tokens": "max.(?:completion.)?tokens",
    "temperature": "temperature",
    "logprobs": "log.?prob",
    "chat_template_kwargs": "chat_template_kwargs|enable_thinking",
    "reasoning_effort": "reasoning.effort",
}
_TOO_MANY_TOKENS = re.compile(
    r"max_\w*tokens.{0,60}?(?:too large|must be (?:less|at most|<)|exceeds?|greater than| > )"
    r"|maximum context length|range of max_tokens",
    re.I,
)
_LIMIT_REACHED = re.compile(r"output limit was reached|with higher max_\w*tokens", re.I)
_LOWEST_LIMIT = 64


class OpenAIChat:
    """One model on one server. It learns which parameters the model refuses, and then leaves them out."""

    def __init__(self, client: ServerClient, model: str) -> None:
        self._client = client
        self._model = model
        self._refused: set[str] = set()

    def answer(self, message: Message, reporter: ProgressReporter) -> Completion:
        """Returns the reply. It asks again without a parameter that is refused, or with a lower token limit."""
        body = {"model": self._model, "messages": message.chat(_content(message)), "stream": False}
        refused, limit = set(self._refused), message.new_tokens
        while True:
            parameters = _parameters(message, limit, refused)
            try:
                reply = self._client.chat_completion(body | parameters, reporter)
            except BadRequest as error:
                if error.reported.code == "content_filter":
                    return Completion("", {"request": parameters}, finish=Finish.FILTER)
                if _LIMIT_REACHED.search(error.reported.message):  # OpenAI, when thinking has used up the limit
                    return Completion("", {"request": parameters}, finish=Finish.LENGTH, token_limit=limit)
                if _TOO_MANY_TOKENS.search(error.reported.message):
                    if limit <= _LOWEST_LIMIT:
                        raise
                    limit //= 2
                elif name := _blamed_parameter(error.reported, parameters):
                    refused.add(name)
                else:
                    raise
            else:
                self._refused |= refused  # only a success shows that the parameters were at fault
                return self._read_reply(reply, message, parameters, limit)

    def _read_reply(
        self, reply: dict[str, Any], message: Message, parameters: dict[str, Any], limit: int
    ) -> Completion:
        url = self._client.url
        try:
            choice, usage = reply["choices"][0], reply.get("usage") or {}
            turn = choice.get("message") or {}
            content = turn.get("content") or turn.get("refusal") or ""
            text = content if isinstance(content, str) else "".join(part.get("text") or "" for part in content)
            prompt_tokens = _token_count(usage.get("prompt_tokens"))
            written_tokens = _token_count(usage.get("completion_tokens"))
            steps = choice["logprobs"].get("content") if isinstance(choice.get("logprobs"), dict) else None
        except (KeyError, IndexError, TypeError, AttributeError):
            raise CueLensError(f"{url} gave no chat reply: {self._client.quote(json.dumps(reply))}") from None
        reason = str(choice.get("finish_reason") or "").lower().partition(":")[0]
        if reason in _FAILED_FINISHES:
            raise QuestionRejected(f'{url} broke off the reply, for the reason "{reason}".')
        finish = Finish.FILTER if turn.get("refusal") else _FINISHES.get(reason, Finish.STOP)
        if not reason and (written_tokens or 0) >= limit:
            finish = Finish.LENGTH
        thinking = turn.get("reasoning_content") or turn.get("reasoning")
        response = replace_surrogates(text).strip()
        return Completion(
            response,
            {"served_as": reply.get("model"), "revision": reply.get("system_fingerprint"), "request": parameters},
            probabilities_in(steps, response, message.letters),
            finish=finish,
            thinking=replace_surrogates(thinking).strip() if isinstance(thinking, str) else "",
            prompt_tokens=prompt_tokens,
            token_limit=limit,
        )


def _parameters(message: Message, limit: int, refused: Set[str]) -> dict[str, Any]:
    """Returns a request's parameters, without those that the model has refused."""
    parameters: dict[str, Any] = {"max_completion_tokens" if "max_tokens" in refused else "max_tokens": limit}
    if "temperature" not in refused:
        parameters["temperature"] = 0
    if message.letters and "logprobs" not in refused:
        parameters |= LOGPROBS_PARAMETERS
    if message.thinking is not None:
        # Some servers heed one switch and some the other, and each may ignore the one that it does not know.
        has_template_switch = "chat_template_kwargs" not in refused
        if has_template_switch:
            parameters["chat_template_kwargs"] = {"enable_thinking": message.thinking}
        if message.thinking:
            efforts = ["medium"]
        elif has_template_switch:
            efforts = ["none"]
        else:  # a model that cannot stop thinking gets the least effort that it takes
            efforts = ["none", "minimal", "low"]
        if allowed := [effort for effort in efforts if f"reasoning_effort={effort}" not in refused]:
            parameters["reasoning_effort"] = allowed[0]
    return parameters


def _blamed_parameter(error: ReportedError, parameters: dict[str, Any]) -> str | None:
    """Returns the parameter that an error names first. Some servers refuse `logprobs` without naming it."""
    text = f"{error.parameter} {error.message}"
    mentions = [
        (match.start(), name)
        for name, pattern in _OPTIONAL_PARAMETERS.items()
        if name in parameters and (match := re.search(pattern, text, re.I))
    ]
    if not mentions:
        is_forbidden = error.status == 403 and not error.is_about_content
        return "logprobs" if "logprobs" in parameters and (error.status in (400, 422) or is_forbidden) else None
    _, name = min(mentions)
    return f"{name}={parameters[name]}" if name == "reasoning_effort" else name


def _token_count(value: object) -> int | None:
    """Returns None for the 0, or the nothing, that a server gives if it does not count tokens."""
    return value if isinstance(value, int) and value > 0 else None


def _content(message: Message) -> str | list[dict[str, Any]]:
    """Returns the content of the user's turn: the pictures, the sound, and then the prompt."""
    parts: list[dict[str, Any]] = [
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{_base64(encode_picture(picture, 'PNG'))}"}}
        for picture in message.pictures
    ]
    if message.sound is not None:
        parts.append({"type": "input_audio", "input_audio": {"data": _base64(_wav(message.sound)), "format": "wav"}})
    return [*parts, {"type": "text", "text": message.prompt}] if parts else message.prompt


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _wav(samples: NDArray[np.int16]) -> bytes:
    data = io.BytesIO()
    with wave.open(data, "wb") as file:
        file.setparams((1, 2, SOUND_RATE, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())
    return data.getvalue()
