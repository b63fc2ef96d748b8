"""The kinds of answer. Each has one `AnswerKind`, which knows how its references are written, how a reply to it is read
and compared with them, how it is put in words, and its metrics. Ask `kind_of(question)`, and do not branch on `Kind`.

Start at `base.py`. `recognition.py` decides from a file's references and options which kind each question is. A kind's
prompt is in resources/prompts.json, under its name.

An *answer* here is the text of a `Verdict.reading`, in the form that its kind gives it:

    Kind           References, as files write them                 An answer
    choice, label  B              (any one of several is right)    B
    yes_no         yes            (its options are yes and no)     no
    multi_select   A | C, or AC   (all are needed)                 A, C
    ordering       B | A | C, or B -> A -> C                       B, A, C
    number         3, 2.5 ± 0.5, or 2.5 ± 5%                       2.4
    span           [2, 6]         (any one of several is right)    [2, 6.5]
    open           any words      (any one of several is right)    none
"""

from cuelens.core.records import Kind, Question

from .base import AnswerCheck, AnswerKey, AnswerKind
from .free_text import FreeText
from .number import Number
from .one_option import Choice, Label, YesNo
from .several_options import MultiSelect, Ordering
from .span import TimeSpan

__all__ = ["ANSWER_KINDS", "AnswerCheck", "AnswerKey", "AnswerKind", "kind_of"]

ANSWER_KINDS: dict[Kind, AnswerKind] = {
    entry.kind: entry
    for entry in (Choice(), Label(), YesNo(), MultiSelect(), Ordering(), Number(), TimeSpan(), FreeText())
}


def kind_of(question: Question) -> AnswerKind:
    return ANSWER_KINDS[question.kind]
