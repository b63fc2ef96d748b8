"""Lists the commonest differences between two runs' prompts, each with both runs' scores on its questions."""

from collections import defaultdict

from cuelens.core.formats.recorded_settings import without_secrets
from cuelens.core.study import answer_inputs, questions
from cuelens.core.text import count_of

from .prompt_edits import EditGrouper, PromptEdit, PromptTemplate, edits_between
from .run_pair import SCORES_NOTE, DifferenceTables, RunPair

_MOST_EDITS = 10
_QUESTIONS_AT_ONCE = 4096


def compare_prompts(pair: RunPair) -> DifferenceTables:
    table = pair.scores_table("prompts", "How their prompts differ", "From the first prompt to the second")
    lacking = [
        run.name
        for run, batches in zip(pair.runs, pair.batches, strict=True)
        if not any(b.has_prompts for b in batches)
    ]
    if lacking:
        table.note = (
            "Neither run recorded its prompts." if len(lacking) == 2 else f"{lacking[0]} did not record its prompts."
        )
        return DifferenceTables([table], unknown="prompts")
    first, second = (answer_inputs.prompts(pair.data.db, run) for run in pair.runs)
    known = [index for index in pair.shared.tolist() if index in first and index in second]
    if not known:
        table.note = "No question has a recorded prompt in both runs."
        return DifferenceTables([table], unknown="prompts")
    differing = [index for index in known if first[index] != second[index]]
    among = count_of(len(known), "shared question")
    if len(known) < len(pair.shared):
        among += " for which both recorded one"
    if not differing:
        table.note = f"The prompts are the same on {'all' if len(known) > 1 else 'the'} {among}."
        return DifferenceTables([table])

    by_edit: dict[PromptEdit, list[int]] = defaultdict(list)
    for start in range(0, len(differing), _QUESTIONS_AT_ONCE):
        pair.data.check_cancelled()
        rows = [index + 1 for index in differing[start : start + _QUESTIONS_AT_ONCE]]
        for row, stored in questions.load(pair.data.db, rows).items():
            old, new = first[row - 1], second[row - 1]
            # Of repeats with several prompts, it takes one that the other run lacks.
            templates = (
                PromptTemplate.of(min(own - other or own), stored.question) for own, other in ((old, new), (new, old))
            )
            for edit in dict.fromkeys(edits_between(*templates)):
                by_edit[edit].append(row - 1)
    groups = EditGrouper(by_edit, pair.data.catalog.clips.tolist()).groups()

    no_text = {"removed": None, "added": None}
    if len(differing) < len(known):
        pair.add_line(table, "The same prompt", set(known) - set(differing), kind="same", **no_text)
    if len(groups) > 1:
        pair.add_line(table, "Any difference", differing, kind="any", **no_text)
    table.lines = [line._replace(fixed=True) for line in table.lines]
    for edit, words, indices in groups[:_MOST_EDITS]:
        texts = {
            name: without_secrets(text) or None for name, text in (("removed", edit.removed), ("added", edit.added))
        }
        pair.add_line(table, words, indices, kind=edit.kind.value, **texts)
    if rest := groups[_MOST_EDITS:]:
        indices = sorted({index for group in rest for index in group.questions})
        pair.add_line(table, count_of(len(rest), "rarer difference"), indices, kind="other", **no_text)
    table.note = f"The prompts differ on {len(differing):,} of the {among}. {SCORES_NOTE}"
    return DifferenceTables([table], f"prompts, on {count_of(len(differing), 'question')}")
