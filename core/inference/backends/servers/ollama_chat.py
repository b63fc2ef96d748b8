"""Asks a model through Ollama's own chat interface. Its copy of OpenAI's drops whatever does not fit the context."""

import base64
import re
from typing import Any, Self

from cuelens.core.errors import CueLensError
from cuelens.core.inference.message import Completion, Message
from cuelens.core.inference.pictures import encode_picture
from cuelens.core.records import Finish
from cuelens.core.text import count_of, replace_surrogates
from cuelens.core.workers.errors import ModelUnavailable, QuestionRejected
from cuelens.core.workers.progress import ProgressReporter

from .client import BadRequest, ServerClient
from .logprobs import LOGPROBS_PARAMETERS, probabilities_in

_SMALLEST_CONTEXT, _LARGEST_CONTEXT = 4096, 262_144  # the latter for a model that states none
_PICTURE_TOKENS, _BYTES_PER_TOKEN = 768, 3  # for a first guess at the context that a message needs
_OVERFLOW = re.compile(r"exceeds the (?:available )?context|longer than the context", re.I)


class OllamaChat:
    """One model on one Ollama server. Its context only ever grows, since each change makes Ollama load it again."""

    def __init__(self, client: ServerClient, model: str, version: str, shown: dict[str, Any]) -> None:
        """`shown` is what /api/show says of the model."""
        self._client = client
        self._model = model
        self._version = version
        self._capabilities: list[str] | None = shown.get("capabilities")
        facts = shown.get("model_info") or {}
        stated_context = facts.get(f"{facts.get('general.architecture')}.context_length")
        self._largest_context = int(stated_context or _LARGEST_CONTEXT)
        self._context = min(_SMALLEST_CONTEXT, self._largest_context)

    @classmethod
    def find(cls, client: ServerClient, model: str, reporter: ProgressReporter) -> Self | None:
        """Returns the chat with this model if the server is Ollama, and otherwise None."""
        if not client.url.endswith("/v1"):  # so there is no telling where its /api would be
            return None
        version = client.probe(_api_url(client, "version"), None, reporter).get("version")
        if not isinstance(version, str):
            return None
        return cls(client, model, version, client.probe(_api_url(client, "show"), {"model": model}, reporter))

    def answer(self, message: Message, reporter: ProgressReporter) -> Completion:
        """Returns the reply. It asks again with a larger context until the prompt and the reply fit."""
        if message.sound is not None:
            raise ModelUnavailable("Ollama does not say how much of a sound its model hears. Ask without sound.")
        if message.pictures and not self._can("vision"):
            raise ModelUnavailable(f"{self._model} takes no pictures, and Ollama would drop them. Ask with no video.")
        images = [base64.b64encode(encode_picture(picture, "PNG")).decode() for picture in message.pictures]
        first, *later = turns = message.chat(message.prompt)
        body = {"model": self._model, "messages": [first | {"images": images}, *later]}
        text_bytes = sum(len(turn["content"].encode()) for turn in turns)
        needed = len(images) * _PICTURE_TOKENS + text_bytes // _BYTES_PER_TOKEN + message.new_tokens
        while True:
            context = self._grow_context(needed)
            parameters = self._parameters(message, context)
            reply = self._send(body | parameters, context, reporter)
            if reply is not None:
                completion = self._read_reply(reply, message, parameters)
                if context == self._largest_context or not _used_up(context, reply):
                    return completion
            elif context == self._largest_context:
                subject = f"{count_of(len(images), 'frame')} and the prompt do" if images else "The prompt does"
                raise QuestionRejected(
                    f"{subject} not fit the {context:,} tokens of {self._model}. Use fewer frames or words."
                )
            needed = context + 1

    def _can(self, capability: str) -> bool:
        return self._capabilities is None or capability in self._capabilities

    def _grow_context(self, tokens: int) -> int:
        """Raises the context to the power of two that holds this many tokens, if the model allows, and returns it."""
        context = min(max(self._context, 1 << (tokens - 1).bit_length()), self._largest_context)
        self._context = context
        return context

    def _parameters(self, message: Message, context: int) -> dict[str, Any]:
        # `truncate` would cut a long prompt, and `shift` would forget its start to make room for a long reply.
        parameters: dict[str, Any] = {"stream": False, "truncate": False, "shift": False}
        parameters["options"] = {"temperature": 0, "num_ctx": context, "num_predict": message.new_tokens}
        if message.letters:
            parameters |= LOGPROBS_PARAMETERS
        if message.thinking is not None and self._can("thinking"):
            parameters["think"] = message.thinking
        return parameters

    def _send(self, body: dict[str, Any], context: int, reporter: ProgressReporter) -> dict[str, Any] | None:
        """Returns None if the prompt does not fit. Versions that lack `truncate` cut it to just the context's size."""
        try:
            reply = self._client.post(_api_url(self._client, "chat"), body, reporter)
        except BadRequest as error:
            if _OVERFLOW.search(error.reported.message):
                return None
            raise
        return None if (reply.get("prompt_eval_count") or 0) >= context else reply

    def _read_reply(self, reply: dict[str, Any], message: Message, parameters: dict[str, Any]) -> Completion:
        turn = reply.get("message")
        if not isinstance(turn, dict):
            raise CueLensError(f"{self._client.url} gave no chat reply: {self._client.quote(str(reply))}")
        if reply.get("done") is False:
            raise QuestionRejected(f"{self._client.url} broke off the reply, as it does when a model repeats itself.")
        response = replace_surrogates(turn.get("content") or "").strip()
        is_cut = reply.get("done_reason") == "length"
        is_cut_by_context = is_cut and _used_up(parameters["options"]["num_ctx"], reply)
        return Completion(
            response,
            {"served_as": reply.get("model"), "revision": f"Ollama {self._version}", "request": parameters},
            probabilities_in(reply.get("logprobs"), response, message.letters),
            finish=Finish.LENGTH if is_cut else Finish.STOP,
            thinking=replace_surrogates(turn.get("thinking") or "").strip(),
            prompt_tokens=reply.get("prompt_eval_count"),
            token_limit=reply.get("eval_count") if is_cut_by_context else None,
        )


def _used_up(context: int, reply: dict[str, Any]) -> bool:
    """Returns whether the prompt and the reply together filled the context."""
    return bool((reply.get("prompt_eval_count") or 0) + (reply.get("eval_count") or 0) >= context)


def _api_url(client: ServerClient, endpoint: str) -> str:
    return f"{client.url.removesuffix('/v1')}/api/{endpoint}"
