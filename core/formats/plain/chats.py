"""Takes the words out of chats: lists of messages, prompts in a chat template, and the envelopes of services' replies.

ms-swift and LLaMA-Factory write the first two, and the batch interfaces of OpenAI and others the last.
"""

import re
from typing import Any

from cuelens.core.formats.tables.table import Row, cell_text
from cuelens.core.json_files import as_dict, as_list, dig

CHAT_COLUMNS = ("messages", "conversations", "conversation")
REQUEST_ID = "custom_id"  # it also stays a field, which shows the importer that it may have a prefix
USER_TURN, ASSISTANT_TURN = "user_turn", "assistant_turn"
_USERS, _ASSISTANTS = ("user", "human"), ("assistant", "gpt", "model")
_USER_MARK = re.compile(r"(?:\A|\n)(?:user\n+|(?:USER|User|Human): ?)|\[INST\] ?|(?<=\S)user\n\n")
_ASSISTANT_MARK = re.compile(
    r"\s*(?:(?:assistant|\nmodel)\s*|(?:ASSISTANT|Assistant):\s*|\[/INST\]\s*)(?:<think>\s*)?\Z"
)
_SPECIAL_TOKEN = re.compile(r"<\|\w{1,30}\|>|<(?:start|end)_of_turn>|<(?:image|video|audio)>\n?")


def is_chat(cell: Any) -> bool:
    return isinstance(cell, list) and _speaker(dig(cell, 0)) in (*_USERS, "system")


def exchanges(turns: list[Any]) -> list[Row]:
    """Returns the cells of each question in a chat: the user's turn, the one that answers it, and any video."""
    found: list[Row] = []
    video = None
    for turn in turns:
        content = dig(turn, "content") or dig(turn, "value")
        if _speaker(turn) in _USERS:
            video = next(filter(None, map(_video_in, as_list(content))), video)
            found.append({USER_TURN: without_tokens(_words(content))} | ({"video": video} if video else {}))
        elif _speaker(turn) in _ASSISTANTS and found:
            found[-1][ASSISTANT_TURN] = _words(content)
    return found


def without_tokens(text: str) -> str:
    """Returns a text without a chat template's marks, such as <|im_end|>."""
    return _SPECIAL_TOKEN.sub("", text).strip()


def without_template(prompt: str) -> str:
    """Returns the user's last turn of a prompt that is in a chat template, and any other prompt without its tags."""
    text = _SPECIAL_TOKEN.sub("", prompt)
    if (end := _ASSISTANT_MARK.search(text, max(0, len(text) - 40))) and (starts := list(_USER_MARK.finditer(text))):
        text = text[starts[-1].end() : end.start()]
    return text.strip()


def is_batch_request(row: Row) -> bool:
    return "custom_id" in row and ("body" in row or "params" in row)


def is_batch_result(row: Row) -> bool:
    has_envelope = isinstance(row.get("response") or row.get("result") or row.get("error"), dict)
    return has_envelope and ("custom_id" in row or ("key" in row and dig(row, "response", "candidates") is not None))


def batch_result(row: Row) -> Row:
    """Returns a batch's line as a row of answers. A request that failed has no reply, and its error as a field."""
    body = as_dict(dig(row, "response", "body") or dig(row, "result", "message") or row.get("response"))
    error = row.get("error") or body.get("error") or dig(row, "result", "error")
    finish = dig(body, "choices", 0, "finish_reason") or dig(body, "incomplete_details", "reason")
    return {
        REQUEST_ID: row.get(REQUEST_ID, row.get("key")),
        "model": body.get("model"),
        "response": reply_in(body) or "",
        "finish_reason": finish or body.get("stop_reason"),
        "error": dig(error, "message") or error,
    }


def reply_in(envelope: Any) -> str | None:
    """Returns the words of a service's reply, or None if this is not one."""
    if message := as_dict(dig(envelope, "choices", 0, "message")):
        return _words(message.get("content") or message.get("refusal"))
    if isinstance(text := dig(envelope, "choices", 0, "text"), str):
        return text
    if parts := dig(envelope, "candidates", 0, "content", "parts"):
        return _words(parts)
    if dig(envelope, "object") == "response":
        outputs = as_list(envelope.get("output"))
        return "".join(_words(dig(output, "content")) for output in outputs if dig(output, "type") == "message")
    return _words(envelope.get("content")) if _speaker(envelope) == "assistant" else None


def _speaker(turn: Any) -> str:
    return cell_text(dig(turn, "role") or dig(turn, "from")).strip().lower()


def _words(content: Any) -> str:
    if not isinstance(content, list):
        return cell_text(content)
    parts = (part for part in content if not dig(part, "thought"))
    texts = (part if isinstance(part, str) else dig(part, "text") or dig(part, "refusal") for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))


def _video_in(part: Any) -> str | None:
    named = dig(part, "video") or dig(part, "video_url", "url")
    return named if isinstance(named, str) and not named.startswith("data:") else None
