"""The words that a model is given."""

import re
from collections.abc import Mapping, Sequence

from cuelens.core.errors import CueLensError
from cuelens.core.records import Clip, Kind, Option, Question
from cuelens.core.text import normalise_name
from cuelens.resources import load_json

_PLACE = re.compile(r"\{(question|options|interval)\}")
# Where a harness put the video. Left in, a processor would look for pictures to match.
_MEDIA_MARK = re.compile(r"<(?:image|video|audio)(?:[ _]\d+)?>\n?")


def stock_wording(name: str) -> str:
    return str(load_json("prompts.json")["wording"][name])


def template_for(question: Question, benchmark: str) -> str:
    templates = load_json("prompts.json")["templates"]
    return str(templates.get(benchmark, {}).get(question.kind) or templates["any"][question.kind])


def fill_template(template: str, question: Question, order: Sequence[str] = ()) -> str:
    """`order` has the options' keys as they are to be shown. Other braces in the template stay as they are."""
    if order and "{options}" not in template:
        template = _reordered(template, question, order)
    start, end = question.start or 0, "the end" if question.end is None else f"{question.end:g} s"
    is_timed = question.start is not None or question.end is not None
    values = {
        "question": question.text,
        "options": _listed(question, question.shown_in(order).options),
        "interval": stock_wording("interval").format(start=f"{start:g} s", end=end) * is_timed,
    }
    return _MEDIA_MARK.sub("", _PLACE.sub(lambda place: values[place[1]], template))


def template_from_prompt(prompt: str, question: Question) -> str:
    """A recorded prompt with places for the question and options, if it holds both as we would write them."""
    options = _listed(question, question.options)
    if not question.text or question.text not in prompt or options not in prompt:
        return prompt
    made = prompt.replace(question.text, "{question}", 1)
    made = made.replace(options, "{options}", 1) if options else made
    return made if fill_template(made, question) == _MEDIA_MARK.sub("", prompt) else prompt


def with_context(prompt: str, context: Mapping[str, str], thinking: bool) -> str:
    """`context` has the text, if any, for each line of the wording that goes before the prompt."""
    lines = [stock_wording(name).replace("{text}", _MEDIA_MARK.sub("", text)) for name, text in context.items()]
    return "\n".join([*lines, prompt, *[stock_wording("thinking")] * thinking])


def title_of(question: Question, clip: Clip | None) -> str:
    fields = {normalise_name(name): text for name, text in {**(clip.fields if clip else {}), **question.fields}.items()}
    return str(fields.get("title") or fields.get("video_title") or "")


def _listed(question: Question, options: Sequence[Option]) -> str:
    if question.kind is Kind.LABEL:
        return ", ".join(option.text for option in options)
    return "\n".join(f"{key}. {text}" for key, text in options)


def _reordered(prompt: str, question: Question, order: Sequence[str]) -> str:
    """Changes the options over where they stand, so that nothing else about the prompt differs."""
    pieces, at = [], 0
    for (key, text), new in zip(question.options, question.shown_in(order).options, strict=True):
        before = rf"(?<!\w){key}\W{{1,5}}" if question.kind is Kind.CHOICE else r"(?<!\w)"
        found = re.compile(rf"{before}({re.escape(text)})(?!\w)").search(prompt, at)
        if found is None:
            raise CueLensError("The options cannot be found in this prompt to shuffle them. Put {options} in it.")
        pieces += [prompt[at : found.start(1)], new.text]
        at = found.end(1)
    return "".join([*pieces, prompt[at:]])
