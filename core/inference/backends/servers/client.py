"""Sends requests to one chat server through the openai library, and works out what the server's errors mean.

The library writes the requests and raises the errors. This module decides when to try again, because the library's
retries cannot be cancelled, repeat requests that can never succeed, and set no deadline for a whole reply.

A server that is busy, failing or away is tried five times, with waits that double from half a second, and one that
times out is tried twice. Retry-After is followed for up to ten minutes, and a longer wait ends the batch. So does a
wrong key, a lack of credit, a redirect, or a model that takes no pictures.
"""

import json
import queue
import random
import re
import ssl
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, closing
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

import httpx2
import openai

from cuelens.core.errors import Cancelled, CueLensError
from cuelens.core.inference.backends.base import RequestLimits
from cuelens.core.text import format_duration, parse_number, replace_surrogates
from cuelens.core.workers.errors import ModelUnavailable, QuestionRejected
from cuelens.core.workers.progress import ProgressReporter

from .address import checked_url, key_for, key_name_for

_MAX_ATTEMPTS, _MAX_TIMEOUTS = 5, 2
_FIRST_WAIT, _LONGEST_WAIT, _CONNECT_TIMEOUT = 0.5, 600.0, 10.0  # seconds
_BUSY_STATUSES = (408, 409, 425, 429)
_LONGEST_QUOTE = 300
_LACKS_INPUT = re.compile(r"(?:image|audio) input is not supported|not a multimodal model|for image input", re.I)
_ABOUT_CONTENT = re.compile(r"moderat|flagged|content|guardrail|safety|polic[yi]", re.I)
_ABOUT_LOGPROBS = re.compile(r"log.?prob", re.I)
_ABOUT_ACCESS = re.compile(r"(?:\b|_|api)key\b|authenticat|credential|country", re.I)
_NETWORK_ERRORS = (openai.APIConnectionError, httpx2.HTTPError, httpx2.InvalidURL, ValueError)
_BROKEN_CONNECTION = (httpx2.ReadError, httpx2.WriteError, httpx2.RemoteProtocolError)

# Sends one request with the given time-outs, and gives the response while its body is still unread.
_Send = Callable[[httpx2.Timeout], AbstractContextManager[Any]]


class ReportedError(NamedTuple):
    """An error as a server reported it."""

    status: int  # HTTP's, or the one that an error inside a 200 names
    message: str
    code: str = ""
    parameter: str = ""

    @property
    def is_about_content(self) -> bool:
        """Whether the error blames what was asked, as a service's moderation does."""
        return _ABOUT_CONTENT.search(self.message) is not None

    def sentence(self, url: str) -> str:
        answered = "reported an error" if self.status < 300 else f"answered {self.status}"
        return f"{url} {answered}: {self.message}." if self.message else f"{url} {answered}."


class BadRequest(QuestionRejected):
    """The server found fault with one request, and perhaps only with one of its parameters."""

    def __init__(self, url: str, reported: ReportedError) -> None:
        super().__init__(reported.sentence(url))
        self.reported = reported


class _Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode("utf-8-sig", errors="replace")

    def json(self) -> dict[str, Any] | None:
        """Returns None unless the body is a JSON object, or a list that begins with one, as Gemini's errors are."""
        try:
            body = json.loads(self.text)
        except (ValueError, RecursionError):
            return None
        body = body[0] if isinstance(body, list) and body else body
        return body if isinstance(body, dict) else None


class _PrivateTransport(httpx2.HTTPTransport):
    """Sends each request with CueLens's own headers and no others.

    The openai library adds an organisation, a project and any headers that OPENAI_* variables name, to whichever host
    it is given, and describes the computer. None of that may reach a server that the user named for something else.
    """

    def __init__(self, key: str) -> None:
        super().__init__(verify=ssl.create_default_context())
        self._headers = {"Content-Type": "application/json", "User-Agent": "CueLens"}
        if key:
            self._headers["Authorization"] = f"Bearer {key}"

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        private = httpx2.Request(
            request.method, request.url, headers=self._headers, content=request.content, extensions=request.extensions
        )
        return super().handle_request(private)


class ServerClient:
    """The connection to one server. Several threads may use one.

    It follows no redirect and uses no proxy, so that the frames and the key go only where the user said.
    """

    def __init__(self, url: str, limits: RequestLimits) -> None:
        self.url = checked_url(url)
        self._limits = limits
        self._key = key_for(url)
        http = httpx2.Client(transport=_PrivateTransport(self._key), follow_redirects=False, trust_env=False)
        # Without a key the library would take OpenAI's from the environment. The transport sends the real one.
        self._openai = openai.OpenAI(base_url=self.url, api_key="unused", max_retries=0, http_client=http)
        self._completions = self._openai.chat.completions.with_streaming_response

    def close(self) -> None:
        self._openai.close()

    def chat_completion(self, body: Mapping[str, Any], reporter: ProgressReporter) -> dict[str, Any]:
        """Returns the reply to a request for /chat/completions as plain JSON, since servers differ in its shape."""
        parameters = dict(body)
        if "chat_template_kwargs" in parameters:  # vLLM's addition, which the library does not know
            parameters["extra_body"] = {"chat_template_kwargs": parameters.pop("chat_template_kwargs")}
        return self._with_retries(lambda timeout: self._completions.create(**parameters, timeout=timeout), reporter)

    def model_names(self, reporter: ProgressReporter) -> list[str]:
        models = self._with_retries(self._plain_request(f"{self.url}/models", None), reporter).get("data")
        if not isinstance(models, list):
            return []
        return [str(model.get("id")) for model in models if isinstance(model, dict)]

    def post(self, url: str, body: Mapping[str, Any], reporter: ProgressReporter) -> dict[str, Any]:
        """Returns the JSON reply of an endpoint of this server that is not one of OpenAI's."""
        return self._with_retries(self._plain_request(url, body), reporter)

    def probe(self, url: str, body: Mapping[str, Any] | None, reporter: ProgressReporter) -> dict[str, Any]:
        """Asks once for something that the server need not offer. Returns an empty object if it does not."""
        seconds = min(self._limits.timeout, _CONNECT_TIMEOUT)
        try:
            response = _send_within(seconds, self._plain_request(url, body), reporter)
        except (TimeoutError, *_NETWORK_ERRORS):
            return {}
        return (response.json() or {}) if response.status == 200 else {}

    def quote(self, text: str) -> str:
        """Shortens a server's words for a message. Servers quote a key that they reject, so it is taken out."""
        if self._key:
            text = text.replace(self._key, "[key]").replace(self._key.replace("/", "\\/"), "[key]")
        return replace_surrogates(" ".join(text.split())[:_LONGEST_QUOTE].rstrip("."))

    def _plain_request(self, url: str, body: Mapping[str, Any] | None) -> _Send:
        """Returns what sends a POST with this body, or a GET if there is none."""

        def send(timeout: httpx2.Timeout) -> AbstractContextManager[Any]:
            options: Any = {"cast_to": httpx2.Response, "options": {"timeout": timeout}, "stream": True}
            if body is None:
                return closing(self._openai.get(url, **options))
            return closing(self._openai.post(url, body=body, **options))

        return send

    def _with_retries(self, send: _Send, reporter: ProgressReporter) -> dict[str, Any]:
        """Tries again while the server is busy, failing or away, and waits twice as long each time."""
        timeouts = 0
        for attempt in range(_MAX_ATTEMPTS):
            wait = _FIRST_WAIT * 2**attempt * random.uniform(1, 1.3)
            try:
                response = _send_within(self._limits.timeout, send, reporter)
            except TimeoutError:
                timeouts += 1
                failure = CueLensError(f"{self.url} gave no whole reply within {self._limits.timeout:g} s.")
            except _NETWORK_ERRORS as error:
                failure = self._network_failure(error)
            else:
                reply = response.json()
                reported = self._error_in(response, reply or {})
                if reported is None:
                    if reply is None:
                        raise CueLensError(f"{self.url} gave no JSON: {self.quote(response.text)}")
                    return reply
                self._raise_if_permanent(reported)
                failure = CueLensError(reported.sentence(self.url))
                wait = max(wait, _retry_after(response.headers))
                if wait > _LONGEST_WAIT:
                    raise ModelUnavailable(f"{failure} It asks to be left for {format_duration(wait)}. Ask again then.")
            if attempt == _MAX_ATTEMPTS - 1 or timeouts == _MAX_TIMEOUTS:
                break
            reporter.status(f"The server did not answer; trying again in {wait:.0f} s")
            _sleep(wait, reporter)
        raise failure

    def _network_failure(self, error: BaseException) -> CueLensError:
        if isinstance(error, _BROKEN_CONNECTION):
            return CueLensError(f"{self.url} broke off the connection.")
        cause = self.quote(str(error).rpartition("] ")[2])  # without "[Errno 111] "
        return ModelUnavailable(f"{self.url} cannot be reached: {cause}. Is the server running?")

    def _error_in(self, response: _Response, reply: dict[str, Any]) -> ReportedError | None:
        """Returns the error that a response reports, if any.

        A gateway that has sent its 200 before the model fails puts the error in the body, or in a choice.
        """
        choices = reply.get("choices")
        choice = choices[0] if isinstance(choices, list) and choices and isinstance(choices[0], dict) else {}
        error = reply.get("error") or choice.get("error")
        if response.status < 300 and not error:
            return None
        fields = error if isinstance(error, dict) else reply
        message = fields.get("message") or fields.get("detail") or error or response.text
        code, status = str(fields.get("code") or ""), response.status
        if status < 300 and re.fullmatch("[45][0-9][0-9]", code):
            status = int(code)
        return ReportedError(status, self.quote(str(message)), code, str(fields.get("param") or ""))

    def _raise_if_permanent(self, error: ReportedError) -> None:
        """Raises unless the same request may succeed after a wait."""
        status, sentence = error.status, error.sentence(self.url)
        if _LACKS_INPUT.search(error.message):
            raise ModelUnavailable(f"{sentence} Serve a model that takes it, or ask without it.")
        is_about_request = error.parameter or error.is_about_content or _ABOUT_LOGPROBS.search(error.message)
        if status == 401 or (status == 403 and _ABOUT_ACCESS.search(error.message) and not is_about_request):
            raise ModelUnavailable(f"{sentence} Set {key_name_for(self.url)} to its key.")
        if status == 402 or error.code == "insufficient_quota":
            raise ModelUnavailable(sentence)
        if status in (404, 405) or 300 <= status < 400:
            raise ModelUnavailable(f"{sentence} Check the address and the model's name.")
        if status < 500 and status not in _BUSY_STATUSES:
            raise BadRequest(self.url, error)


def _send_within(seconds: float, send: _Send, reporter: ProgressReporter) -> _Response:
    """Sends on another thread, so that cancelling need not wait for the server.

    Raises TimeoutError unless the whole reply arrives in time. The library's own time-out is for each read.
    """
    outcomes: queue.Queue[_Response | Exception] = queue.Queue()
    abandoned = threading.Event()

    def run() -> None:
        try:
            outcomes.put(_read_response(seconds, send, abandoned))
        except Exception as error:  # noqa: BLE001 - it is raised again on the thread that waits
            outcomes.put(error)

    if reporter.cancelled():
        raise Cancelled
    deadline = time.monotonic() + seconds
    threading.Thread(target=run, daemon=True).start()
    try:
        while not reporter.cancelled():
            try:
                outcome = outcomes.get(timeout=0.05)
            except queue.Empty:
                if time.monotonic() > deadline:
                    raise TimeoutError from None
                continue
            if isinstance(outcome, httpx2.ReadTimeout):
                raise TimeoutError from outcome
            if isinstance(outcome, Exception):
                raise outcome
            return outcome
        raise Cancelled
    finally:
        abandoned.set()


def _read_response(seconds: float, send: _Send, abandoned: threading.Event) -> _Response:
    """Returns the response, whatever its status. It hangs up once nobody waits for the rest."""
    try:
        with send(httpx2.Timeout(seconds, connect=min(_CONNECT_TIMEOUT, seconds))) as response:
            body = bytearray()
            for piece in response.iter_bytes():
                if abandoned.is_set():
                    raise Cancelled
                body += piece
            return _Response(response.status_code, response.headers, bytes(body))
    except openai.APIStatusError as error:
        return _Response(error.status_code, error.response.headers, error.response.content)
    except openai.APIConnectionError as error:
        raise (error.__cause__ or error) from None  # only the cause says what went wrong


def _retry_after(headers: Mapping[str, str]) -> float:
    """Returns the seconds that the Retry-After header asks for, whether it gives a number or a date."""
    value = headers.get("Retry-After", "")
    try:
        return parse_number(value) or parsedate_to_datetime(value).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0


def _sleep(seconds: float, reporter: ProgressReporter) -> None:
    end = time.monotonic() + seconds
    while time.monotonic() < end and not reporter.cancelled():
        time.sleep(0.05)
