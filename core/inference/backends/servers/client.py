"""HTTP requests to a model server: its key, deadlines, retries, and what its errors mean."""

import contextlib
import json
import queue
import random
import re
import threading
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

import urllib3

from cuelens.core.errors import Cancelled, CueLensError
from cuelens.core.inference.message import TIMEOUT
from cuelens.core.text import format_duration, parse_number, replace_surrogates
from cuelens.core.workers.errors import ModelUnavailable, QuestionRejected
from cuelens.core.workers.progress import ProgressReporter

from .address import checked_url, key_for, key_name_for

_TRIES, _TIMEOUTS = 5, 2
_FIRST_WAIT, _LONGEST_WAIT, _CONNECTING = 0.5, 600.0, 10.0  # seconds
_BUSY = (408, 409, 425, 429)
_LONGEST_QUOTE = 300
_LACKS_INPUT = re.compile(r"(?:image|audio) input is not supported|not a multimodal model|for image input", re.I)
_ABOUT_CONTENT = re.compile(r"moderat|flagged|content|guardrail|safety|polic[yi]", re.I)
_ABOUT_LOGPROBS = re.compile(r"log.?prob", re.I)
_ABOUT_ACCESS = re.compile(r"(?:\b|_|api)key\b|authenticat|credential|country", re.I)


class BadRequest(QuestionRejected):
    """The server found fault with one request, and perhaps only with one of its parameters."""

    def __init__(self, url: str, problem: "ReportedError") -> None:
        super().__init__(problem.words(url))
        self.problem = problem


class ReportedError(NamedTuple):
    """An error as a server reported it."""

    status: int  # HTTP's, or the one that an error inside a 200 names
    message: str
    code: str = ""
    parameter: str = ""

    @property
    def is_about_content(self) -> bool:
        """Whether it blames what was asked, as a service's moderation does."""
        return _ABOUT_CONTENT.search(self.message) is not None

    def words(self, url: str) -> str:
        answered = "reported an error" if self.status < 300 else f"answered {self.status}"
        return f"{url} {answered}: {self.message}." if self.message else f"{url} {answered}."


class _Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    text: str

    def json(self) -> dict[str, Any] | None:
        """Returns None unless the body is a JSON object, or a list that begins with one, as Gemini's errors are."""
        try:
            body = json.loads(self.text)
        except (ValueError, RecursionError):
            return None
        body = body[0] if isinstance(body, list) and body else body
        return body if isinstance(body, dict) else None


class ServerClient:
    """Several threads may use one. It follows no redirect, so frames and key go only where the user said."""

    def __init__(self, url: str, timeout: float = TIMEOUT) -> None:
        self.url, self._timeout = checked_url(url), timeout
        self._pool = urllib3.PoolManager(maxsize=64, retries=False)
        self._key = key_for(url)

    def request(self, url: str, body: dict[str, Any] | None, reporter: ProgressReporter) -> dict[str, Any]:
        """Tries again while the server is busy, failing or away, and waits twice as long each time."""
        timeouts = 0
        for attempt in range(_TRIES):
            wait = _FIRST_WAIT * 2**attempt * random.uniform(1, 1.3)
            try:
                response = self._exchange(url, body, self._timeout, reporter)
            except (TimeoutError, urllib3.exceptions.ReadTimeoutError):
                timeouts += 1
                failure = CueLensError(f"{self.url} gave no whole reply within {self._timeout:g} s.")
            except urllib3.exceptions.ProtocolError:
                failure = CueLensError(f"{self.url} broke off the connection.")
            except (urllib3.exceptions.HTTPError, ValueError) as error:
                cause = self.quoted(str(error.__cause__ or error).rpartition("] ")[2])
                failure = ModelUnavailable(f"{self.url} cannot be reached: {cause}. Is the server running?")
            else:
                reply = response.json()
                problem = self._problem_in(response, reply)
                if problem is None:
                    if reply is None:
                        raise CueLensError(f"{self.url} gave no JSON: {self.quoted(response.text)}")
                    return reply
                self._raise_if_lasting(problem)
                failure = CueLensError(problem.words(self.url))
                wait = max(wait, _retry_after(response.headers))
                if wait > _LONGEST_WAIT:
                    raise ModelUnavailable(f"{failure} It asks to be left for {format_duration(wait)}. Ask again then.")
            if attempt == _TRIES - 1 or timeouts == _TIMEOUTS:
                break
            reporter.on_event("status", f"The server did not answer; trying again in {wait:.0f} s")
            _sleep(wait, reporter)
        raise failure

    def probe(self, url: str, body: dict[str, Any] | None, reporter: ProgressReporter) -> dict[str, Any]:
        """Asks once for something that the server need not offer. Returns an empty object if it does not."""
        try:
            response = self._exchange(url, body, min(self._timeout, _CONNECTING), reporter)
        except (TimeoutError, urllib3.exceptions.HTTPError, ValueError):
            return {}
        return (response.json() or {}) if response.status == 200 else {}

    def quoted(self, text: str) -> str:
        """Shortens a server's words for a message. Servers quote a key that they reject, so it is taken out."""
        if self._key:
            text = text.replace(self._key, "[key]").replace(self._key.replace("/", "\\/"), "[key]")
        return replace_surrogates(" ".join(text.split())[:_LONGEST_QUOTE].rstrip("."))

    def _problem_in(self, response: _Response, reply: dict[str, Any] | None) -> ReportedError | None:
        """A gateway that has sent its 200 before the model fails puts the error in the body, or in a choice."""
        reply = reply or {}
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
        return ReportedError(status, self.quoted(str(message)), code, str(fields.get("param") or ""))

    def _raise_if_lasting(self, problem: ReportedError) -> None:
        """Raises unless the same request may succeed after a wait."""
        status, words = problem.status, problem.words(self.url)
        if _LACKS_INPUT.search(problem.message):
            raise ModelUnavailable(f"{words} Serve a model that takes it, or ask without it.")
        is_about_request = problem.parameter or problem.is_about_content or _ABOUT_LOGPROBS.search(problem.message)
        if status == 401 or (status == 403 and _ABOUT_ACCESS.search(problem.message) and not is_about_request):
            raise ModelUnavailable(f"{words} Set {key_name_for(self.url)} to its key.")
        if status == 402 or problem.code == "insufficient_quota":
            raise ModelUnavailable(words)
        if status in (404, 405) or 300 <= status < 400:
            raise ModelUnavailable(f"{words} Check the address and the model's name.")
        if status < 500 and status not in _BUSY:
            raise BadRequest(self.url, problem)

    def _exchange(self, url: str, body: dict[str, Any] | None, seconds: float, reporter: ProgressReporter) -> _Response:
        """Raises TimeoutError unless the whole reply arrives in time. A socket's own time-out is for each read."""
        outcome: queue.Queue[_Response | Exception] = queue.Queue()
        abandoned = threading.Event()

        def run() -> None:
            try:
                outcome.put(self._send(url, body, seconds, abandoned))
            except Exception as error:  # noqa: BLE001 - raised again by whoever waits
                outcome.put(error)

        if reporter.cancelled():
            raise Cancelled
        deadline = time.monotonic() + seconds
        threading.Thread(target=run, daemon=True).start()
        try:
            while not reporter.cancelled():
                try:
                    result = outcome.get(timeout=0.05)
                except queue.Empty:
                    if time.monotonic() > deadline:
                        raise TimeoutError from None
                    continue
                if isinstance(result, Exception):
                    raise result
                return result
            raise Cancelled
        finally:
            abandoned.set()

    def _send(self, url: str, body: dict[str, Any] | None, seconds: float, abandoned: threading.Event) -> _Response:
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {self._key}"} if self._key else {})
        response = self._pool.request(
            "GET" if body is None else "POST",
            url,
            body=None if body is None else json.dumps(body).encode(),
            headers=headers,
            timeout=urllib3.Timeout(connect=min(_CONNECTING, seconds), read=seconds),
            redirect=False,
            preload_content=False,
        )
        data = bytearray()
        while piece := response.read1(1 << 16):
            if abandoned.is_set():
                response.close()
                raise Cancelled
            data += piece
        response.release_conn()
        return _Response(response.status, response.headers, data.decode("utf-8-sig", errors="replace"))


def _retry_after(headers: Mapping[str, str]) -> float:
    """Returns the seconds that the header asks for, whether it gives a number or a date."""
    value = headers.get("Retry-After", "")
    with contextlib.suppress(urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
        return parse_number(value) or urllib3.Retry().parse_retry_after(value)
    return 0


def _sleep(seconds: float, reporter: ProgressReporter) -> None:
    end = time.monotonic() + seconds
    while time.monotonic() < end and not reporter.cancelled():
        time.sleep(0.05)
