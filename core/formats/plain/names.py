"""The names that benchmarks and evaluation scripts give their columns, beyond the plain table's own.

A name only suggests a role. `further_columns.py` weighs it against the column's cells and the table's other columns.
"""

import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from cuelens.core.text import normalise_name

_PERSON = r"(?:user|human|participant|annotator|rater|worker|subject)"
_TRUTH = r"(?:gt|gold|golden|ground_?truth|true|correct|right|reference|ref|expected|target)"
_PICK = r"(?:answers?|ans|options?|choices?|letters?|labels?|text|selection)"
_POSITION = r"(?:idxs?|index|indices|indexes|ids?|number|num|pos|positions?)"
_SPAN = r"(?:spans?|windows?|timestamps?|moments?|segments?)"
_MACHINE = r"(?:model|llm|vlm|mllm|lmm|raw|full|generated|assistant)"
_REPLY = r"(?:responses?|outputs?|reply|generation|completion)"
_PREDICTION = r"(?:preds?|predictions?|predict|predicted)"

# Each role's patterns, best first. The first role with a pattern that fits the whole of a name has it.
_PATTERNS = {
    "id": (
        r"id|question_id|qid",
        r"(?:q|qa|question|query|problem|desc)_?(?:u?id|key|idx|index)",
        r"(?:sample|instance|item|example|custom|unique|data|record)_id|u?uid",
        r"idx|index",
    ),
    "video": (
        r"videos?|clip|(?:video|vid|clip)_?(?:path|file|file_?name|file_path)s?",
        r"(?:video|vid|clip)_?name|file_?name|vname",
        r"(?:video|vid|clip|youtube)_?(?:u?id|key)|vid|image_id|frames?_(?:dir|folder|path)",
        r"(?:video|s3|youtube)_?(?:url|link)|url",
    ),
    "question": (
        r"questions?|(?:question|q)_(?:text|body|content)|que|q",
        r"query|queries|problem|desc|sentences?|user_turn",
        r"instruction|input|prompt",
    ),
    "choices": (
        r"choices|options|candidates|(?:answer|mc|mcq)_(?:choices|options|candidates)|multi(?:ple)?_choices?"
        r"|(?:option|choice|candidate)s?_list",
    ),
    "answer_index": (
        rf"(?:{_TRUTH}_)?(?:answer|ans|label)_{_POSITION}|{_TRUTH}(?:_option|_choice)?_{_POSITION}"
        rf"|(?:idx|index)_{_TRUTH}",
    ),
    "answer": (
        rf"t?gt|gold|(?:ground_?)?truth|{_TRUTH}_(?:(?:answer_)?{_PICK}|output|response|times|{_SPAN})|references?"
        r"|answer_(?:key|letter|label)|y_true|expected",
        r"answer|relevant_windows",
        r"(?:mcq?|multiple_choice)_(?:answer|label)|answers|ans|anser|labels?|targets?|solution|actual|a|assistant_turn",
        rf"{_SPAN}|ts",
    ),
    "correct": (
        rf"(?:{_PERSON}_|{_MACHINE}_|answer_)?(?:is_?)?correct|correctness|is_right",
        r"verdict|judge?ment|hit|acc|accuracy|(?:is_|exact_)?match|score|rating|result"
        r"|judge|grade|(?:judge|gpt4?|llm|eval)_(?:result|verdict|decision|judge?ment|grade|judge|eval|correct|acc)",
    ),
    "mark": (r"(?:judge|gpt|gpt4|llm)_(?:score|rating)",),
    "explanation": (r"judge_(?:reason|reasoning|explanation)",),
    "option_scores": (
        rf"(?:(?:{_PREDICTION}|{_MACHINE}|option|choice|class|answer)_)*(?:probs?|probas?|probabilit(?:y|ies)|logits?"
        r"|log_?probs|log_?likelihoods?|softmax|scores|similarit(?:y|ies)|sims)",
    ),
    "response": (
        rf"(?:{_MACHINE}_)*{_REPLY}(?:_(?:text|sequence|content))?|model_out|answer_generated|generated_(?:text|answer|cap|caption)",
        rf"(?:{_MACHINE}_)*(?:{_PREDICTION}(?:_{_PICK}|_{_POSITION})*|{_MACHINE}_{_PICK})",
        rf"{_PERSON}_(?:\w+_)?(?:{_PICK}|response)",
        rf"[\w.]+_(?:{_PREDICTION}|response|output|reply)|(?:{_PREDICTION}|response)_[\w.]+",
    ),
    "model": (r"model(?:_name|_id)?",),
    "rater": (rf"(?:annotator|rater|participant|worker)(?:_id|_name)?|{_PERSON}_id",),
}
_COMPILED = {role: [re.compile(pattern) for pattern in patterns] for role, patterns in _PATTERNS.items()}
MAIN_FIELDS = frozenset({"question", "choices", "answer", "response", "video"})
# The ranks of those patterns that need telling apart.
LOOSE_QUESTION, EXPLICIT_REFERENCE, LOOSE_REFERENCE, SPAN_REFERENCE = 2, 0, 2, 3
LOOSE_VERDICT, PERSONS_REPLY, NAMED_REPLY = 1, 2, 3

# Names such as pred_scores and judge_response, which describe a reply or judge it.
_ABOUT_A_REPLY = re.compile(
    r"(?:^|_)(?:judge|eval\w*|grader|critic|max|num|n|has|is|valid|format|type|time|(?<!predicted_)(?<!pred_)times|length|len|tokens?|count|path|file"
    r"|dir|scores?|probs?|logits?|logprobs|confidence|status|code|error|reason\w*|explanation|correct|id"
    r")(?:_|$)|_(?:video|image|url|date|source|name|language|category|mode|style)$"
)
_JUDGEMENT = re.compile(r"judge\w*|verdict|eval\w*|grade|grading|gpt_eval\w*")
_INNER_VALUE = re.compile(rf"{_PICK}|content|value|stem")
_REFERENCE_FILE = re.compile(r"(^|_)(a|gt|keys?)($|_)|answer|ref|gold|truth|label|solution|correct|target|anno")
_SURELY_REFERENCES = re.compile(r"(^|_)(gt|gold|truth|correct|ref|references?|key|expected)($|_)")
_RESULT_FILE = re.compile(r"pred|result|(^|_)res($|_)|output|respon|submi")


class Role(NamedTuple):
    """What a column's name suggests that it holds."""

    field: str  # empty if it suggests nothing
    rank: int = 0  # of two columns with one role, the lower has the likelier name


@lru_cache(maxsize=4096)
def role_of(column: str) -> Role:
    """Returns what a name suggests. That of a cell inside an object, such as prediction.text, goes by both parts."""
    name = normalise_name(column[:200])
    outer, _, inner = name.rpartition(".")
    if not (outer and inner[:1].isalpha()):
        return _role_of_word(name)
    outer = outer.rpartition(".")[2]
    outer_role, role = _role_of_word(outer), _role_of_word(inner)
    if _JUDGEMENT.fullmatch(outer):
        if inner in ("score", "rating"):
            return Role("mark")
        if inner in ("reason", "reasoning", "explanation"):
            return Role("explanation")
        return Role("correct") if role.field in ("response", "answer", "correct") else Role("")
    if outer_role.field in ("response", "answer") or outer == "result":
        if _INNER_VALUE.fullmatch(inner):
            return Role("response", 1) if outer == "result" else outer_role
        if outer_role.field == "response" and not role.field:
            return _role_of_word(f"{inner}_response")
    if outer_role.field in ("question", "video") and inner in ("text", "content", "stem", "path", "name"):
        return outer_role
    return (
        Role("") if role.field == "id" and inner in ("id", "idx", "index") and outer_role.field != "question" else role
    )


def is_named_for_references(path: Path) -> bool:
    """Returns whether a file has a name such as val_a or test_answers."""
    return _REFERENCE_FILE.search(normalise_name(path.stem)) is not None


def is_named_for_results(path: Path) -> bool:
    """Returns whether a file has a name such as predictions or val_results."""
    name = normalise_name(path.stem)
    return _RESULT_FILE.search(name) is not None and not _SURELY_REFERENCES.search(name)


def _role_of_word(name: str) -> Role:
    for field, patterns in _COMPILED.items():
        for rank, pattern in enumerate(patterns):
            if pattern.fullmatch(name) and not (field == "response" and rank > 1 and _ABOUT_A_REPLY.search(name)):
                return Role(field, rank)
    return Role("")
