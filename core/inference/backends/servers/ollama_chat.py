"""Ollama's own chat interface. Through its copy of OpenAI's, it drops whatever does not fit its context."""

import base64
import re
from typing import Any, Self

from cuelens.core.errors import CueLensError
from cuelens.core.inference.message import ALTERNATIVES, Completion, Message, odds_in
from cuelens.core.inference.pictures import encode_picture
from cuelens.core.records import Finish
from cuelens.core.text import count_of, replace_surrogates
from cuelens.core.workers.errors import ModelUnavailable, QuestionRejected
from cuelens.core.workers.progress import ProgressReporter

from .client import BadRequest, ServerClient

_SMALLEST_CONTEXT, _LARGEST_CONTEXT = 4096, 262_144  # the latter for a model that states none
_PICTURE_TOKENS, _BYTES_PER_TOKEN = 768, 3  # for a first guess at the context that a message needs
_OVERFLOW = re.compile(r"exceeds the (?:available )?context|longer than the context", re.I)


class OllamaChat:
    """One model on one Ollama server. Its context only ever grows, since each change makes Ollama load it again."""

    def __init__(self, server: ServerClient, model: str, version: str, about: dict[str, Any]) -> None:
        self._server, self._model, self._version = server, model, version
        self._capabilities: list[str] | None = about.get("capabilities")
        facts = about.get("model_info") or {}
        self._largest = int(facts.get(f"{facts.get('general.architecture')}.context_length") or _LARGEST_CONTEXT)
        self._context = min(_SMALLEST_CONTEXT, self._largest)

    @classmethod
    def found_at(cls, server: ServerClient, model: str, reporter: ProgressReporter) -> Self | None:
        """Returns None unless the server is Ollama."""
        version = server.probe(_url(server, "version"), None, reporter).get("version") if _has_root(server) else None
        if not isinstance(version, str):
            return None
        return cls(server, model, version, server.probe(_url(server, "show"), {"model": model}, reporter))

    def answer(self, message: Message, reporter: ProgressReporter) -> Completion:
        if message.sound is not None:
            raise ModelUnavailable("Ollama does not say how much of a sound its model hears. Ask without sound.")
        if message.pictures and not self._can("vision"):
            raise ModelUnavailable(f"{self._model} takes no pictures, and Ollama would drop them. Ask with no video.")
        images = [base64.b64encode(encode_picture(picture, "PNG")).decode() for picture in message.pictures]
        body = {"model": self._model, "messages": [{"role": "user", "content": message.prompt, "images": images}]}
        needed = len(images) * _PICTURE_TOKENS + len(message.prompt.encode()) // _BYTES_PER_TOKEN + message.new_tokens
        while True:
            context = self._grown_to(needed)
            parameters = self._parameters(message, context)
            reply = self._chat(body | parameters, context, reporter)
            if reply is not None:
                result = self._result(reply, message, parameters)
                if context == self._largest or not _filled(reply, context):
                    return result
            elif context == self._largest:
                given = f"{count_of(len(images), 'frame')} and the prompt do" if images else "The prompt does"
                raise QuestionRejected(
                    f"{given} not fit the {context:,} tokens of {self._model}. Use fewer frames or words."
                )
            needed = context + 1

    def _can(self, capability: str) -> bool:
        return self._capabilities is None or capability in self._capabilities

    def _grown_to(self, tokens: int) -> int:
        context = min(max(self._context, 1 << (tokens - 1).bit_length()), self._largest)
        self._context = context
        return context

    def _parameters(self, message: Message, context: int) -> dict[str, Any]:
        # `truncate` would cut a long prompt, and `shift` would forget its start to make room for a long reply.
        parameters: dict[str, Any] = {"stream": False, "truncate": False, "shift": False}
        parameters["options"] = {"temperature": 0, "num_ctx": context, "num_predict": message.new_tokens}
        if message.letters:
            parameters |= {"logprobs": True, "top_logprobs": ALTERNATIVES}
        if message.thinking is not None and self._can("thinking"):
            parameters["think"] = message.thinking
        return parameters

    def _chat(self, body: dict[str, Any], context: int, reporter: ProgressReporter) -> dict[str, Any] | None:
        """Returns None if the prompt does not fit. Versions that lack `truncate` cut it to just the context's size."""
        try:
            reply = self._server.request(_url(self._server, "chat"), body, reporter)
        except BadRequest as error:
            if _OVERFLOW.search(error.problem.message):
                return None
            raise
        return None if (reply.get("prompt_eval_count") or 0) >= context else reply

    def _result(self, reply: dict[str, Any], message: Message, parameters: dict[str, Any]) -> Completion:
        said = reply.get("message")
        if not isinstance(said, dict):
            raise CueLensError(f"{self._server.url} gave no chat reply: {self._server.quoted(str(reply))}")
        if reply.get("done") is False:
            raise QuestionRejected(f"{self._server.url} broke off the reply, as it does when a model repeats itself.")
        response, is_cut = replace_surrogates(said.get("content") or "").strip(), reply.get("done_reason") == "length"
        return Completion(
            response,
            {"served_as": reply.get("model"), "revision": f"Ollama {self._version}", "request": parameters},
            odds_in(reply.get("logprobs"), response, message.letters),
            Finish.LENGTH if is_cut else Finish.STOP,
            replace_surrogates(said.get("thinking") or "").strip(),
            reply.get("prompt_eval_count"),
            reply.get("eval_count") if is_cut and _filled(reply, parameters["options"]["num_ctx"]) else None,
        )


def _filled(reply: dict[str, Any], context: int) -> bool:
    """Whether the prompt and the reply together used up the context."""
    return bool((reply.get("prompt_eval_count") or 0) + (reply.get("eval_count") or 0) >= context)


def _has_root(server: ServerClient) -> bool:
    return server.url.endswith("/v1")


def _url(server: ServerClient, name: str) -> str:
    return f"{server.url.removesuffix('/v1')}/api/{name}"
