"""Separates a local model's thinking from its answer. Each family marks it in its own way, often by special tokens."""

from collections.abc import Sequence
from typing import Any, NamedTuple

OPEN, CLOSE = "<think>", "</think>"
# Each family's marks: what opens the thinking, and what closes it.
_MARKS = (
    (OPEN, CLOSE),
    ("<|channel>thought", "<channel|>"),  # Gemma 4
    ("<|channel|>analysis<|message|>", "<|channel|>final<|message|>"),  # gpt-oss
    ("[THINK]", "[/THINK]"),  # Magistral
    ("<seed:think>", "</seed:think>"),
    ("◁think▷", "◁/think▷"),  # Kimi-VL
)
_BETWEEN_CHANNELS = "<|start|>assistant"  # gpt-oss names its role again before the answer
_THINKING_FIELDS = ("reasoning_content", "thinking")  # of a tokenizer's response template


class ReplyParts(NamedTuple):
    """A reply's thinking and its answer, without the tags. Either may be empty."""

    thinking: str
    answer: str


class ReplyDecoder:
    """Decodes tokens without the special ones, but with the marks of thinking, which become <think> tags."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._marks = [*_declared_marks(tokenizer), *_MARKS]
        special = {number: token.content for number, token in tokenizer.added_tokens_decoder.items() if token.special}
        marks = [_BETWEEN_CHANNELS, *(mark for pair in self._marks for mark in pair)]
        # A mark may be a special token and then more. While a reply streams, it may end in the first part of one.
        self._unfinished_marks = [
            mark[:length]
            for mark in marks
            for token in special.values()
            if mark.startswith(token)
            for length in range(len(token), len(mark))
        ]
        self._mark_tokens = {number: text for number, text in special.items() if any(text in mark for mark in marks)}
        self._dropped_tokens = {*special, *tokenizer.all_special_ids} - self._mark_tokens.keys()

    def decode(self, tokens: Sequence[int] | int) -> str:
        tokens = [tokens] if isinstance(tokens, int) else tokens  # a streamer may give a single token
        text = str(self._tokenizer.decode([token for token in tokens if token not in self._dropped_tokens]))
        text = text.removesuffix(max(filter(text.endswith, self._unfinished_marks), key=len, default=""))
        for opening, closing in self._marks:
            text = text.replace(opening, OPEN).replace(closing, CLOSE)
        for leftover in (_BETWEEN_CHANNELS, *self._mark_tokens.values()):
            if leftover not in (OPEN, CLOSE):
                text = text.replace(leftover, "")
        return text

    def closing_for(self, prompt: str) -> str:
        """Returns the mark that ends the thinking if the prompt leaves the model inside it, or else an empty string."""
        return next((closing for opening, closing in self._marks if prompt.rstrip().endswith(opening)), "")


def split_reply(text: str, starts_thinking: bool) -> ReplyParts:
    """Splits a decoded reply. Thinking that is never closed runs to the end, so a reply cut off in it has no answer."""
    thinking, closed, answer = text.rpartition(CLOSE)
    if closed:
        return ReplyParts(thinking.replace(OPEN, "").replace(CLOSE, "").strip(), answer.strip())
    if starts_thinking or text.lstrip().startswith(OPEN):
        return ReplyParts(text.replace(OPEN, "").strip(), "")
    return ReplyParts("", text.strip())


def _declared_marks(tokenizer: Any) -> list[tuple[str, str]]:
    """Returns the marks that the model's own response template gives, where they are plain text."""
    fields = (getattr(tokenizer, "response_template", None) or {}).get("fields", {})
    pairs = [(field.get("open"), field.get("close")) for field in map(fields.get, _THINKING_FIELDS) if field]
    return [(start.strip(), end.strip()) for start, end in pairs if _is_text(start) and _is_text(end)]


def _is_text(mark: object) -> bool:
    return isinstance(mark, str) and bool(mark.strip())
