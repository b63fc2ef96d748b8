"""OpenAI's chat interface, which vLLM, SGLang, llama.cpp and most hosted services also offer."""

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
from cuelens.core.inference.message import ALTERNATIVES, SOUND_RATE, Completion, Message, odds_in
from cuelens.core.inference.pictures import encode_picture
from cuelens.core.records import Finish
from cuelens.core.text import replace_surrogates
from cuelens.core.workers.errors import QuestionRejected
from cuelens.core.workers.progress import ProgressReporter

from .client import BadRequest, ReportedError, ServerClient

_FINISHES = dict.fromkeys(("length", "max_tokens", "model_length", "model_context_window_exceeded"), Finish.LENGTH)
_FINISHES |= dict.fromkeys(("content_filter", "refusal", "safety", "recitation", "prohibited_content"), Finish.FILTER)
_FAILED = ("error", "abort", "insufficient_system_resource")
# For each parameter that a request can do without, the words by which an error names it.
_OPTIONAL = {
    "max_tokens": "max.(?:completion.)?tokens",
    "temperature": "temperature",
    "logprobs": "log.?prob",
    "chat_template_kwargs": "chat_template_kwargs|enable_thinking",
    "reasoning_effort": "reasoning.effort",
}
_LEAST_EFFORTS = ("none", "minimal", "low")
_TOO_MANY_TOKENS = re.compile(
    r"max_\w*tokens.{0,60}?(?:too large|must be (?:less|at most|<)|exceeds?|greater than| > )"
    r"|maximum context length|range of max_tokens",
    re.I,
)
_LIMIT_REACHED = re.compile(r"output limit was reached|with higher max_\w*tokens", re.I)
_LOWEST_LIMIT = 64


class OpenAIChat:
    """One model on one server. It learns which parameters the model refuses, and then leaves them out."""

    def __init__(self, server: ServerClient, model: str) -> None:
        self._server, self._model = server, model
        self._refused: set[str] = set()

    def answer(self, message: Message, reporter: ProgressReporter) -> Completion:
        body = {"model": self._model, "messages": [{"role": "user", "content": _content(message)}], "stream": False}
        refused, limit = set(self._refused), message.new_tokens
        while True:
            parameters = _parameters(message, limit, refused)
            try:
                reply = self._server.request(f"{self._server.url}/chat/completions", body | parameters, reporter)
            except BadRequest as error:
                if error.problem.code == "content_filter":
                    return Completion("", {"request": parameters}, finish=Finish.FILTER)
                if _LIMIT_REACHED.search(error.problem.message):  # OpenAI, when thinking has used up the limit
                    return Completion("", {"request": parameters}, finish=Finish.LENGTH, token_limit=limit)
                if _TOO_MANY_TOKENS.search(error.problem.message):
                    if limit <= _LOWEST_LIMIT:
                        raise
                    limit //= 2
                elif name := _blamed(error.problem, parameters):
                    refused.add(name)
                else:
                    raise
            else:
                self._refused |= refused  # only now is it known that the parameters were at fault
                return self._result(reply, message, parameters, limit)

    def _result(self, reply: dict[str, Any], message: Message, parameters: dict[str, Any], limit: int) -> Completion:
        url = self._server.url
        try:
            choice, usage = reply["choices"][0], reply.get("usage") or {}
            said = choice.get("message") or {}
            content = said.get("content") or said.get("refusal") or ""
            text = content if isinstance(content, str) else "".join(part.get("text") or "" for part in content)
            prompt_tokens, written = _count(usage.get("prompt_tokens")), _count(usage.get("completion_tokens"))
            steps = choice["logprobs"].get("content") if isinstance(choice.get("logprobs"), dict) else None
        except (KeyError, IndexError, TypeError, AttributeError):
            raise CueLensError(f"{url} gave no chat reply: {self._server.quoted(json.dumps(reply))}") from None
        reason = str(choice.get("finish_reason") or "").lower().partition(":")[0]
        if reason in _FAILED:
            raise QuestionRejected(f'{url} broke off the reply, for the reason "{reason}".')
        finish = Finish.FILTER if said.get("refusal") else _FINISHES.get(reason, Finish.STOP)
        if not reason and (written or 0) >= limit:
            finish = Finish.LENGTH
        thinking = said.get("reasoning_content") or said.get("reasoning")
        response = replace_surrogates(text).strip()
        return Completion(
            response,
            {"served_as": reply.get("model"), "revision": reply.get("system_fingerprint"), "request": parameters},
            odds_in(steps, response, message.letters),
            finish,
            replace_surrogates(thinking).strip() if isinstance(thinking, str) else "",
            prompt_tokens,
            limit,
        )


def _parameters(message: Message, limit: int, refused: Set[str]) -> dict[str, Any]:
    parameters: dict[str, Any] = {"max_completion_tokens" if "max_tokens" in refused else "max_tokens": limit}
    if "temperature" not in refused:
        parameters["temperature"] = 0
    if message.letters and "logprobs" not in refused:
        parameters |= {"logprobs": True, "top_logprobs": ALTERNATIVES}
    if message.thinking is not None:
        # Some servers heed one switch and some the other, and each may ignore the one that it does not know.
        has_template = "chat_template_kwargs" not in refused
        if has_template:
            parameters["chat_template_kwargs"] = {"enable_thinking": message.thinking}
        efforts = ("medium",) if message.thinking else _LEAST_EFFORTS[:1] if has_template else _LEAST_EFFORTS
        if left := [effort for effort in efforts if f"reasoning_effort={effort}" not in refused]:
            parameters["reasoning_effort"] = left[0]
    return parameters


def _blamed(problem: ReportedError, parameters: dict[str, Any]) -> str | None:
    """Returns the parameter that an error names first. Some servers refuse `logprobs` without naming it."""
    words = f"{problem.parameter} {problem.message}"
    places = {name: re.search(pattern, words, re.I) for name, pattern in _OPTIONAL.items() if name in parameters}
    named = sorted((place.start(), name) for name, place in places.items() if place)
    if not named:
        is_forbidden = problem.status == 403 and not problem.is_about_content
        return "logprobs" if "logprobs" in parameters and (problem.status in (400, 422) or is_forbidden) else None
    name = named[0][1]
    return f"{name}={parameters[name]}" if name == "reasoning_effort" else name


def _count(value: object) -> int | None:
    """Servers that do not count tokens give 0, or nothing."""
    return value if isinstance(value, int) and value > 0 else None


def _content(message: Message) -> str | list[dict[str, Any]]:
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
