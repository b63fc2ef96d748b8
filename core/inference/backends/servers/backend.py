"""The models on one server. Each is asked through the interface that shows what it really received."""

import threading
from dataclasses import replace
from urllib.parse import urlsplit

from cuelens.core.inference.message import SOUND_RATE, TIMEOUT, Completion, Message
from cuelens.core.records import Finish
from cuelens.core.scoring.extraction.cleaning import ends_in_thinking
from cuelens.core.workers.errors import ModelUnavailable, QuestionRejected
from cuelens.core.workers.progress import ProgressReporter

from .client import ServerClient
from .ollama_chat import OllamaChat
from .openai_chat import OpenAIChat

OLLAMA_FINGERPRINT = "fp_ollama"
_OLLAMA_SMALLEST_CONTEXT = 2048
_SOUND_WINDOW = 30  # seconds. Models encode sound in windows of this length, and those that cut it keep whole ones.
_PROBE_TOKENS = 16


class ServedModels:
    """Several threads may use one."""

    def __init__(self, url: str, timeout: float = TIMEOUT) -> None:
        self._server = ServerClient(url, timeout)
        self._chats: dict[str, OllamaChat | OpenAIChat] = {}
        self._longest_heard: dict[str, float] = {}  # by model
        self._probing = threading.Lock()

    def names(self, reporter: ProgressReporter) -> list[str]:
        listed = self._server.request(f"{self._server.url}/models", None, reporter).get("data")
        return [str(entry.get("id")) for entry in listed if isinstance(entry, dict)] if isinstance(listed, list) else []

    def answer(self, model: str, message: Message, reporter: ProgressReporter) -> Completion:
        url = self._server.url
        if message.video is not None:
            raise ModelUnavailable("A server is sent separate pictures, and not one video.")
        reporter.on_event("status", f"Waiting for {urlsplit(url).netloc}")
        result = self._chat(model, reporter).answer(message, reporter)
        if result.details.get("revision") == OLLAMA_FINGERPRINT:
            result = self._from_ollama(model, message, result, reporter)
        if result.finish is Finish.STOP and (not result.response or ends_in_thinking(result.response)):
            raise QuestionRejected(f"{url} gave a reply with no answer in it.")
        if message.sound is not None:
            result = result._replace(sound_seconds=self._seconds_heard(model, message, result, reporter))
        return result._replace(details=result.details | {"server": url})

    def _chat(self, model: str, reporter: ProgressReporter) -> OllamaChat | OpenAIChat:
        with self._probing:
            if model not in self._chats:
                self._chats[model] = OllamaChat.found_at(self._server, model, reporter) or OpenAIChat(
                    self._server, model
                )
            return self._chats[model]

    def _seconds_heard(
        self, model: str, message: Message, result: Completion, reporter: ProgressReporter
    ) -> float | None:
        """Checks that a long sound's last window adds to the prompt's tokens. Returns None where it is not known.

        No server says that it has cut a sound, so the question is sent once more without that window.
        """
        assert message.sound is not None
        seconds = len(message.sound) / SOUND_RATE
        shorter = int(seconds - 1) // _SOUND_WINDOW * _SOUND_WINDOW
        if seconds > self._longest_heard.get(model, 0):
            if shorter <= 0 or result.prompt_tokens is None:
                return None
            probe = replace(message, sound=message.sound[: shorter * SOUND_RATE], new_tokens=_PROBE_TOKENS)
            tokens = self._chat(model, reporter).answer(probe, reporter).prompt_tokens
            if tokens is None:
                return None
            if tokens >= result.prompt_tokens:
                raise QuestionRejected(
                    f"{self._server.url} counts no more tokens for {seconds:.0f} s of sound than for {shorter} s, so "
                    "the model does not hear it all. Ask on the question's interval."
                )
            self._longest_heard[model] = seconds
        return round(seconds, 2)

    def _from_ollama(self, model: str, message: Message, result: Completion, reporter: ProgressReporter) -> Completion:
        """For a server that shows itself to be Ollama only by its reply, as when it was still starting."""
        if chat := OllamaChat.found_at(self._server, model, reporter):
            self._chats[model] = chat
            return chat.answer(message, reporter)
        if message.pictures or message.sound is not None or (result.prompt_tokens or 0) >= _OLLAMA_SMALLEST_CONTEXT:
            raise ModelUnavailable(
                f"{self._server.url} is Ollama, which drops what does not fit its context unless it is asked at "
                "/api/chat. That cannot be reached here. Give Ollama's own address, or have the proxy pass on /api."
            )
        return result
