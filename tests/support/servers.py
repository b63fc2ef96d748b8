"""A chat server on loopback whose replies the test decides, for what no real one will do on demand."""

import base64
import io
import json
import math
import re
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import numpy as np
from PIL import Image


class Request(NamedTuple):
    body: dict
    headers: dict

    @property
    def parts(self):
        content = self.body["messages"][0]["content"]
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    @property
    def prompt(self):
        return self.parts[-1]["text"]

    @property
    def pictures(self):
        urls = [part["image_url"]["url"] for part in self.parts if part["type"] == "image_url"]
        return [np.array(Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))) for url in urls]

    def letter_of(self, text):
        return re.search(rf"([A-Z])\W+{text}", self.prompt)[1]


def with_logprobs(text, **chances):
    """A reply of one token, with log probabilities as vLLM gives them."""
    top = [{"token": token, "logprob": math.log(chance)} for token, chance in chances.items()]
    steps = [{"token": text, "top_logprobs": top}, {"token": "<|end|>", "top_logprobs": []}]
    return 200, {"choices": [{"message": {"content": text}, "logprobs": {"content": steps}}]}


def ended(text, reason, **message):
    """A reply with its `finish_reason`, and 40 prompt tokens."""
    choice = {"message": {"content": text, **message}, "finish_reason": reason}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 40}}


def error(status, message, **fields):
    return status, {"error": {"message": message, **fields}}


class Scripted(ThreadingHTTPServer):
    """`reply` takes a Request and gives the reply's text, or a status and a body, and perhaps headers.

    A body may be an iterator of bytes, which are sent as they come.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.reply = lambda request: "A"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, request, address):
        """A client that has given up is no fault of the test's."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(200, {"data": [{"id": "only-one"}]})

    def do_POST(self):
        request = Request(json.loads(self.rfile.read(int(self.headers["Content-Length"]))), dict(self.headers))
        self.server.requests.append(request)
        reply = self.server.reply(request)
        self._send(*((200, {"choices": [{"message": {"content": reply}}]}) if isinstance(reply, str) else reply))

    def _send(self, status, body, headers=None):
        if isinstance(body, Iterator):
            self.send_response(status)
            self.end_headers()
            self.wfile.writelines(body)
            return
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
