"""Any server with OpenAI's chat interface, such as vLLM, SGLang, llama.cpp or Ollama."""

import base64
import io
import json
import os
import queue
import random
import re
import threading
import time
import wave
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import urllib3
from numpy.typing import NDArray

from ..errors import Cancelled, CueLensError
from ..text import parse_number, storable
from .message import SOUND_RATE, TIMEOUT, Message, Odds, Result, Unavailable, Watch, letter_of, odds_from
from .pictures import encoded

KEY_NAMES = ("CUELENS_API_KEY", "OPENAI_API_KEY")
_TRIES, _TIMEOUTS = 5, 2
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 60.0
_BUSY = (408, 409, 425, 429)
_ALTERNATIVES = 20


class _Refused(CueLensError):
    """The server finds fault with this one request."""


def checked_url(url: str) -> str:
    """The address up to /v1."""
    try:
        parts = urlsplit(url.strip() if "://" in url else f"http://{url.strip()}")
        is_fine = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_fine = False
    if not is_fine:
        raise CueLensError("That is not a server's address. Write it as http://localhost:8000/v1.")
    if "@" in parts.netloc or parts.query:
        raise CueLensError(f"Keep the key out of the server's address, which is stored. Set {KEY_NAMES[0]} instead.")
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return f"{parts.scheme}://{parts.netloc}{path or '/v1'}"


class Server:
    """Several threads may use one."""

    def __init__(self, url: str, timeout: float = TIMEOUT) -> None:
        self.url, self._timeout = checked_url(url), timeout
        self._pool = urllib3.PoolManager(maxsize=64, retries=False)
        self._key = next(filter(None, (os.environ.get(name, "").strip() for name in KEY_NAMES)), "")
        self._gives_odds = True

    def models(self, watch: Watch) -> list[str]:
        listed = self._request("/models", None, watch).get("data")
        return [str(entry.get("id")) for entry in listed if isinstance(entry, dict)] if isinstance(listed, list) else []

    def answer(self, model: str, message: Message, watch: Watch) -> Result:
        if message.video is not None:
            raise Unavailable("A server is sent separate pictures, and not one video.")
        body = {"model": model, "messages": [{"role": "user", "content": _content(message)}]}
        options: dict[str, Any] = {"temperature": 0, "max_tokens": message.new_tokens, "stream": False}
        if message.thinking is not None:
            options["chat_template_kwargs"] = {"enable_thinking": message.thinking}
        odds = {"logprobs": True, "top_logprobs": _ALTERNATIVES} if message.letters and self._gives_odds else {}
        watch.on_event("status", f"Waiting for {urlsplit(self.url).netloc}")
        try:
            reply = self._request("/chat/completions", body | options | odds, watch)
        except _Refused:
            if not odds:
                raise
            reply = self._request("/chat/completions", body | options, watch)
            self._gives_odds = False
        return self._result(reply, message)

    def _result(self, reply: dict[str, Any], message: Message) -> Result:
        try:
            choice = reply["choices"][0]
            said = choice["message"]
            content = said.get("content") or said.get("refusal") or ""
            text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        except (KeyError, IndexError, TypeError, AttributeError):
            raise CueLensError(f"{self.url} gave no chat reply: {self._safe(json.dumps(reply))}") from None
        thought = said.get("reasoning_content") or said.get("reasoning")
        opening = f"<think>{thought}" + "</think>\n" * bool(text.strip()) if isinstance(thought, str) else ""
        response = storable(opening + text).strip()
        details = {"server": self.url, "served_as": reply.get("model"), "revision": reply.get("system_fingerprint")}
        return Result(response, details, _odds(choice.get("logprobs"), response, message))

    def _request(self, path: str, body: dict[str, Any] | None, watch: Watch) -> dict[str, Any]:
        """Tries again while the server is busy, failing or away, waiting twice as long each time."""
        data, timeouts = None if body is None else json.dumps(body).encode(), 0
        for attempt in range(_TRIES):
            wait = _FIRST_WAIT * 2**attempt * random.uniform(1, 1.3)
            try:
                response = _abandonable(lambda: self._send(path, data), watch)
            except urllib3.exceptions.ReadTimeoutError:
                timeouts += 1
                failure = CueLensError(f"{self.url} gave no reply within {self._timeout:g} s.")
            except urllib3.exceptions.ProtocolError:
                failure = CueLensError(f"{self.url} broke off the connection.")
            except (urllib3.exceptions.HTTPError, ValueError) as error:
                cause = self._safe(str(error.__cause__ or error).rpartition("] ")[2])
                failure = Unavailable(f"{self.url} cannot be reached: {cause}. Is the server running?")
            else:
                if response.status < 500 and response.status not in _BUSY:
                    return self._read(response)
                failure = CueLensError(self._complaint(response))
                wait = max(wait, parse_number(response.headers.get("Retry-After", "")) or 0)
            if attempt == _TRIES - 1 or timeouts == _TIMEOUTS:
                break
            watch.on_event("status", "The server did not answer; trying again")
            _sleep(min(wait, _LONGEST_WAIT), watch)
        raise failure

    def _send(self, path: str, data: bytes | None) -> urllib3.BaseHTTPResponse:
        """A redirect is not followed: the frames and the key go only where the user said."""
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {self._key}"} if self._key else {})
        timeout = urllib3.Timeout(connect=min(10, self._timeout), read=self._timeout)
        method = "GET" if data is None else "POST"
        return self._pool.request(method, self.url + path, body=data, headers=headers, timeout=timeout, redirect=False)

    def _read(self, response: urllib3.BaseHTTPResponse) -> dict[str, Any]:
        if response.status in (401, 403):
            raise Unavailable(f"{self._complaint(response)} Set {KEY_NAMES[0]} to its key.")
        if response.status in (404, 405) or 300 <= response.status < 400:
            raise Unavailable(f"{self._complaint(response)} Check the address and the model's name.")
        if response.status >= 400:
            raise _Refused(self._complaint(response))
        try:
            return dict(response.json())
        except (ValueError, TypeError):
            raise CueLensError(
                f"{self.url} gave no JSON: {self._safe(response.data.decode(errors='replace'))}"
            ) from None

    def _complaint(self, response: urllib3.BaseHTTPResponse) -> str:
        text = response.data.decode(errors="replace")
        own = re.search(r'"(?:message|error|detail)"\s*:\s*"((?:[^"\\]|\\.)+)"', text)
        return f"{self.url} answered {response.status}: {self._safe(own[1] if own else text)}."

    def _safe(self, text: str) -> str:
        """Servers quote a key that they reject, and a failed judge's reason is stored."""
        return " ".join((text.replace(self._key, "[key]") if self._key else text).split())[:200].rstrip(".")


def _content(message: Message) -> str | list[dict[str, Any]]:
    parts: list[dict[str, Any]] = [
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{_base64(encoded(picture, 'PNG'))}"}}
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


def _odds(logprobs: Any, response: str, message: Message) -> list[Odds]:
    """None where the server gives none. Places are counted from the end, as thinking may be left out."""
    try:
        steps, found, after = logprobs["content"], [], ""
        for step in reversed(steps):
            if letter_of(step["token"]) in message.letters and step["top_logprobs"]:
                alternatives = {other["token"]: other["logprob"] for other in step["top_logprobs"]}
                found.append(odds_from(len(response) - len(after.rstrip()), alternatives, message.letters))
            after = "" if not after and step["token"] not in response else step["token"] + after
    except (KeyError, TypeError, AttributeError):
        return []
    return found[::-1]


def _abandonable(call: Callable[[], urllib3.BaseHTTPResponse], watch: Watch) -> urllib3.BaseHTTPResponse:
    """A request cannot be interrupted, so a cancelled one is left to its thread."""
    outcome: queue.Queue[urllib3.BaseHTTPResponse | Exception] = queue.Queue()

    def run() -> None:
        try:
            outcome.put(call())
        except Exception as error:  # noqa: BLE001 - raised again by whoever waits
            outcome.put(error)

    if watch.cancelled():
        raise Cancelled
    threading.Thread(target=run, daemon=True).start()
    while not watch.cancelled():
        try:
            result = outcome.get(timeout=0.05)
        except queue.Empty:
            continue
        if isinstance(result, Exception):
            raise result
        return result
    raise Cancelled


def _sleep(seconds: float, watch: Watch) -> None:
    end = time.monotonic() + seconds
    while time.monotonic() < end and not watch.cancelled():
        time.sleep(0.05)
