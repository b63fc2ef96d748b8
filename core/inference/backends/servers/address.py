"""Checks a server's address, and decides from it alone which key the server gets and which runs are its own."""

import os
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

from cuelens.core.errors import CueLensError
from cuelens.core.stored_json import digest

KEY_NAME, OPENAI_KEY_NAME = "CUELENS_API_KEY", "OPENAI_API_KEY"
_OPENAI = "https://api.openai.com/"
_DEFAULT_PORTS = {"http": 80, "https": 443}
# Their documentation says that they take sound out of a request, and answer without it.
_HOSTS_THAT_DROP_SOUND = ("api.anthropic.com", "api.poe.com")
_KEY_IN_PATH = re.compile(r"[@=]|/(?:sk|gsk|hf|xai)[-_][\w-]{16,}")
_SHORTEST_KEY = 12  # A shorter one is a placeholder such as "ollama", which may well be part of an address.


def checked_url(url: str) -> str:
    """Returns the address up to /v1, in one spelling.

    Raises CueLensError if it is no address or seems to hold a key. The error never quotes the address.
    """
    try:
        parts = _split(url)
        is_valid = parts.scheme in _DEFAULT_PORTS and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or re.search(r"[\s\\]", url.strip()):
        raise CueLensError("That is not a server's address. Write it as http://localhost:8000/v1.")
    keys = [key for key in map(_variable, (KEY_NAME, OPENAI_KEY_NAME)) if len(key) >= _SHORTEST_KEY]
    path = unquote(parts.path)
    if "@" in parts.netloc or parts.query or _KEY_IN_PATH.search(path) or any(key in path for key in keys):
        raise CueLensError(f"Keep the key out of the server's address, which is stored. Set {KEY_NAME} instead.")
    return _normalised(url)


def server_id(url: str) -> str:
    """Returns a short digest, which tells two servers apart where their addresses must not appear."""
    return digest(_normalised(url))[:8]


def with_server_id(settings: Mapping[str, Any]) -> Mapping[str, Any]:
    """Returns a run's settings with the id of its server. Runs of release 0.1.0 have only the address."""
    if settings.get("served") and settings.get("server") and not settings.get("server_id"):
        return {**settings, "server_id": server_id(settings["server"])}
    return settings


def key_name_for(url: str) -> str:
    """Returns the environment variable that holds this server's key. Only OpenAI, over HTTPS, gets OpenAI's."""
    if checked_url(url).startswith(_OPENAI) and (_variable(OPENAI_KEY_NAME) or not _variable(KEY_NAME)):
        return OPENAI_KEY_NAME
    return KEY_NAME


def key_for(url: str) -> str:
    """Returns the key that this server is sent, or an empty string."""
    name = key_name_for(url)
    key = _variable(name)
    if not (key.isascii() and key.isprintable()):
        raise CueLensError(f"{name} holds a line break or another character that no key has. Set it again.")
    return key


def drops_sound(url: str) -> bool:
    """Returns whether this service is known to ignore the sound in a request."""
    return (_split(url).hostname or "").rstrip(".") in _HOSTS_THAT_DROP_SOUND


def _normalised(url: str) -> str:
    parts = _split(url)
    host = parts.netloc.lower().removesuffix(f":{_DEFAULT_PORTS.get(parts.scheme)}")
    return f"{parts.scheme}://{host}{parts.path.rstrip('/').removesuffix('/chat/completions') or '/v1'}"


def _split(url: str) -> SplitResult:
    return urlsplit(url.strip() if "://" in url else f"http://{url.strip()}")


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
