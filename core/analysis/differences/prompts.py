"""Lists the commonest differences between two runs' prompts, each with both runs' scores on its questions."""

from collections import defaultdict
from functools import cache

from cuelens.core.formats.recorded_settings import without_secrets
from cuelens.core.stored_json import parse_options
from cuelens.core.study import answer_inputs
from cuelens.core.text import count_of

from .prompt_edits import EditGrouper, PromptEdit, PromptTemplate, edits_between
from .run_pair import SCORES_NOTE, DifferenceTables, RunPair

_MOST_EDITS = 10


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

    catalog, by_edit = pair.data.catalog, defaultdict[PromptEdit, list[int]](list)
    texts, listed = catalog.column("question"), catalog.options
    options_in = cache(lambda code: [option.text.strip() for option in parse_options(listed.values[code])])
    for index, text_code, options_code in zip(
        differing, texts.codes[differing].tolist(), listed.codes[differing].tolist(), strict=True
    ):
        pair.data.check_cancelled()
        question, old, new = (texts.values[text_code].strip(), options_in(options_code)), first[index], second[index]
        # Of repeats with several prompts, it takes one that the other run lacks.
        templates = (
            PromptTemplate.of(min(old - new or old), *question),
            PromptTemplate.of(min(new - old or new), *question),
        )
        for edit in dict.fromkeys(edits_between(*templates)):
            by_edit[edit].append(index)
    groups = EditGrouper(by_edit, pair.data.catalog.clips.tolist()).groups()

    no_text = {"removed": None, "added": None}
    if len(differing) < len(known):
        pair.add_line(table, "The same prompt", set(known) - set(differing), kind="same", **no_text)
    if len(groups) > 1:
        pair.add_line(table, "Any difference", differing, kind="any", **no_text)
    table.lines = [line._replace(fixed=True) for line in table.lines]
    for edit, words, indices in groups[:_MOST_EDITS]:
        quoted = {
            name: without_secrets(text) or None for name, text in (("removed", edit.removed), ("added", edit.added))
        }
        pair.add_line(table, words, indices, kind=edit.kind.value, **quoted)
    if rest := groups[_MOST_EDITS:]:
        indices = sorted({index for group in rest for index in group.questions})
        pair.add_line(table, count_of(len(rest), "rarer difference"), indices, kind="other", **no_text)
    direction = "Each edit turns the first run's prompt into the second's."
    table.note = f"The prompts differ on {len(differing):,} of the {among}. {direction} {SCORES_NOTE}"
    return DifferenceTables([table], f"The prompts differ on {count_of(len(differing), 'question')}.")
