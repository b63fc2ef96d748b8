"""Turns the settings that a file records into short texts under common names, and leaves out keys and passwords.

Harnesses copy their whole command line into their logs, so a key can stand under any name, or inside any value.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from cuelens.core.stored_json import digest
from cuelens.core.text import normalise_name, parse_number, replace_surrogates

from .tables.table import cell_text

WITHHELD = "(withheld)"
# Harnesses and servers have several names for these. The first of each line is the one that CueLens uses.
_SYNONYMS = (
    ("max_tokens", "max_new_tokens", "max_completion_tokens", "max_output_tokens", "max_gen_toks", "num_predict"),
    ("thinking", "enable_thinking", "think"),
    ("stop", "until", "stop_seqs", "stop_sequences"),
    ("dtype", "torch_dtype"),
    ("seed", "random_seed"),
    ("frames", "num_frames", "nframes", "n_frames", "max_frames", "max_frames_num", "max_num_frames"),
    ("frames", "num_frame", "max_frame_num", "num_segments"),
    ("fps", "video_fps"),
    ("system_prompt", "system_instruction", "system_message"),
)
_COMMON_NAMES = {name: names[0] for names in _SYNONYMS for name in names}
_LONGEST_VALUE, _MOST_SETTINGS, _DEEPEST = 2000, 300, 5

_NAME = re.compile(r"[A-Za-z_][\w .-]{0,60}")
_SECRET_WORD = re.compile(
    r".*(?:key|token|secret|password|passwd|passphrase|credential|cookie|header|signature)s?\d*"
    r"|o?auth|authorization|bearer|pwd|pass|creds|jwt|pat|sas|env|session"
)
# These have such a word in their names, and hold no secret.
_HARMLESS_NAME = re.compile(r"(?:.*_)?(?:(?:eos|bos|pad|stop|image|video|special)_tokens?(?:_ids?)?|key_?frames?.*)")
_IDENTIFIER_NAME = re.compile(
    r"hash|sha|commit|revision|version|model|checkpoint|pretrained|adapter|torch|transformers"
)
_KNOWN_KEY = re.compile(
    r"(?<![A-Za-z\d])(?:(?:sk|pk|rk|xai|nvapi|pplx|key)-[\w-]{8,}|(?:hf|gsk|ghp|gho|ghs|github_pat|r8|sk|fw)_\w{16,}"
    r"|AIza[\w-]{20,}|(?:AKIA|ASIA)[A-Z\d]{12,}|ya29\.[\w.-]{20,}|eyJ[\w-]{8,}\.[\w.-]{8,}"
    r"|(?:Bearer|Basic) +(?=\S*[\d=_-])[\w.~+/=-]{8,})"
)
_NAMED_SECRET = re.compile(
    r"""((?:(?:key|token|secret|password|passwd|credentials?|authorization)["']?\s*=|"""
    r"""(?:api.?key|[_-]key|[_-]token|secret|password|authorization)["']?\s*:|["'](?:key|token)["']\s*:|"""
    r"""--[\w-]{0,30}(?:key|token|secret|password)\s)\s*["']?)(?:Bearer )?[^\s,"'}&]+""",
    re.I,
)
_URL = re.compile(r"""(?<![\w+])([a-z][a-z\d+]{0,15}://)(?:[^\s"']*@)?([^\s/?#"']*)([^\s?#"']*)[^\s"']*""", re.I)
_RANDOM_TEXT = re.compile(
    r"(?<![^\W_])(?=[^\W_]*\d)(?=[^\W_]*[A-Za-z])[^\W_]{20,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
)
_ONE_WORD = re.compile(r"[\w+=-][\w+/=.:-]*")  # and no absolute path
_FUNCTION = re.compile(r"<(?:function|bound method) ([\w.<>]+) .*>")


def flat_settings(values: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """Returns nested settings as texts, under names such as "judge.model". Empty and secret ones are left out."""
    flat: dict[str, str] = {}
    for name, text in _entries(values, prefix, 0):
        if len(flat) < _MOST_SETTINGS:
            flat[name] = text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}… ({digest(text)[:8]})"
    return flat


def common_name(name: str) -> str:
    """Returns the name by which CueLens knows a setting, such as "max_tokens" for "max_new_tokens"."""
    name = normalise_name(name)
    return _COMMON_NAMES.get(name, name)


def without_secrets(text: str) -> str:
    """Returns a text without what looks like a key. A URL loses its user, password and query."""

    def bare_url(url: re.Match[str]) -> str:
        return url[1] + url[2] + _RANDOM_TEXT.sub(WITHHELD, url[3])

    return _NAMED_SECRET.sub(rf"\1{WITHHELD}", _KNOWN_KEY.sub(WITHHELD, _URL.sub(bare_url, text)))


def _entries(values: Mapping[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    for written, value in values.items():
        if not _NAME.fullmatch(written) or _KNOWN_KEY.search(written) or _RANDOM_TEXT.search(written):
            continue  # it is no name, but a piece of a value that had a comma in it
        name = common_name(written)
        if _is_secret(name, value):
            continue
        if isinstance(value, dict) or (
            isinstance(value, list) and any(isinstance(item, dict | list) for item in value)
        ):
            inner = value if isinstance(value, dict) else {f"item{at}": item for at, item in enumerate(value, 1)}
            yield from _entries(inner, f"{prefix}{name}.", depth + 1) if depth < _DEEPEST else ()
        elif text := _text(name, value):
            yield prefix + name, text


def _is_secret(name: str, value: Any) -> bool:
    words = [word for word in re.split(r"[_.]", name) if _SECRET_WORD.fullmatch(word)]
    if not words or _HARMLESS_NAME.fullmatch(name):
        return False
    is_count = all(word in ("token", "tokens") for word in words) and re.fullmatch(r"-?\d{1,7}", cell_text(value))
    return not is_count


def _text(name: str, value: Any) -> str:
    """Returns a value so that equal ones are equal texts, whether a file has them as numbers or as text."""
    if isinstance(value, list):
        return ", ".join(filter(None, (_text(name, _shown_whitespace(item)) for item in value)))
    text = replace_surrogates(cell_text(value)).strip()[: 10 * _LONGEST_VALUE]
    if text.casefold() in ("true", "false"):
        return "yes" if text.casefold() == "true" else "no"
    if text in ("None", "null"):
        return ""
    if function := _FUNCTION.fullmatch(text):  # its address is another in every run
        return function[1]
    if not _IDENTIFIER_NAME.search(name):
        if "," not in text and len(text) < 16 and (number := parse_number(text)) is not None:
            return cell_text(number)
        if _ONE_WORD.fullmatch(text) and _RANDOM_TEXT.search(text):
            return WITHHELD
    return without_secrets(text)


def _shown_whitespace(item: Any) -> Any:
    """Stop sequences are mostly line breaks, which would otherwise be invisible."""
    return item.replace("\n", "\\n").replace("\t", "\\t") if isinstance(item, str) else item
