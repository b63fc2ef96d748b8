"""Writes the prompt for a question from a template. The templates and other stock words are in resources/prompts.json.

A template may hold the placeholders {question}, {options} and {interval}.
"""

import re
from collections.abc import Mapping, Sequence

from cuelens.core.errors import CueLensError
from cuelens.core.records import Question
from cuelens.core.scoring.kinds import kind_of
from cuelens.resources import load_json

_PLACEHOLDER = re.compile(r"\{(question|options|interval)\}")
# Where a harness put the video. If it were left in, a processor would look for pictures to match it.
_MEDIA_MARK = re.compile(r"<(?:image|video|audio)(?:[ _]\d+)?>\n?")


def stock_wording(name: str) -> str:
    """Returns one of the fixed texts that go into prompts, such as the line that introduces a transcript."""
    return str(load_json("prompts.json")["wording"][name])


def default_rubric() -> str:
    return stock_wording("rubric")


def template_for(question: Question, benchmark: str) -> str:
    """Returns the benchmark's template for this kind of question, or else the general one."""
    templates = load_json("prompts.json")["templates"]
    return str(templates.get(benchmark, {}).get(question.kind) or templates["any"][question.kind])


def fill_template(template: str, question: Question, order: Sequence[str] = ()) -> str:
    """Returns the prompt. `order` has the options' keys as they are to be shown. Other braces stay as they are."""
    if order and "{options}" not in template:
        template = _with_options_reordered(template, question, order)
    values = {
        "question": question.text,
        "options": kind_of(question).options_in_prompt(question.shown_in(order).options),
        "interval": _format_interval(question),
    }
    return _MEDIA_MARK.sub("", _PLACEHOLDER.sub(lambda placeholder: values[placeholder[1]], template))


def template_from_prompt(prompt: str, question: Question) -> str:
    """Turns a recorded prompt into a template, if it holds the question and the options as CueLens would write them.

    Any other prompt is returned as it is.
    """
    options = kind_of(question).options_in_prompt(question.options)
    if not question.text or question.text not in prompt or options not in prompt:
        return prompt
    template = prompt.replace(question.text, "{question}", 1)
    if options:
        template = template.replace(options, "{options}", 1)
    return template if fill_template(template, question) == _MEDIA_MARK.sub("", prompt) else prompt


def with_context(prompt: str, context: Mapping[str, str], thinking: bool) -> str:
    """Puts a line before the prompt for each entry of `context`, and perhaps one after it that asks the model to think.

    The keys of `context` name stock wordings, and its values are the text that goes into them.
    """
    lines = [stock_wording(name).replace("{text}", _MEDIA_MARK.sub("", text)) for name, text in context.items()]
    lines.append(prompt)
    if thinking:
        lines.append(stock_wording("thinking"))
    return "\n".join(lines)


def _format_interval(question: Question) -> str:
    if question.start is None and question.end is None:
        return ""
    end = "the end" if question.end is None else f"{question.end:g} s"
    return stock_wording("interval").format(start=f"{question.start or 0:g} s", end=end)


def _with_options_reordered(prompt: str, question: Question, order: Sequence[str]) -> str:
    """Exchanges the options where they stand in a prompt, so that nothing else about it differs."""
    pieces, position = [], 0
    for (key, text), replacement in zip(question.options, question.shown_in(order).options, strict=True):
        lead_in = rf"(?<!\w){key}\W{{1,5}}" if question.is_lettered else r"(?<!\w)"
        match = re.compile(rf"{lead_in}({re.escape(text)})(?!\w)").search(prompt, position)
        if match is None:
            raise CueLensError("The options cannot be found in this prompt to shuffle them. Put {options} in it.")
        pieces += [prompt[position : match.start(1)], replacement.text]
        position = match.end(1)
    return "".join([*pieces, prompt[position:]])
