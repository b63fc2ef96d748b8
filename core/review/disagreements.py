"""Where reviewers differ, and nobody has settled it."""

from typing import Any, NamedTuple

from cuelens.core.answer import target_of
from cuelens.core.records import Change, EditAction, EditTarget
from cuelens.core.study import Study, edit_conflicts, edits
from cuelens.core.study.answers import AnswerReader, verdict_basis
from cuelens.core.study.edit_conflicts import Opinion, ReviewTopic
from cuelens.core.text import fold_text

from .changes import error_types
from .descriptions import EditDescriber


class Disagreement(NamedTuple):
    matter: ReviewTopic
    row: int | None  # its question's
    run: str
    about: str
    options: list[tuple[str, str, Change]]  # who holds each, in words, and the change that settles it so

    @property
    def entry(self) -> dict[str, Any]:
        target = self.matter.target
        sides = [{"authors": authors.split(", "), "holds": words} for authors, words, _ in self.options]
        return {"dataset": target.dataset, "question": target.question, "run": self.run or None} | {
            "about": self.about,
            "sides": sides,
        }


def disagreements(study: Study) -> list[Disagreement]:
    with study.reading():
        standing, catalog = edit_conflicts.by_target(edits.standing(study.db)), study.catalog
        types, describer = set(map(fold_text, error_types(study.db))), EditDescriber(study.db)
        contested = {target: own for target, own in standing.items() if len(own) > 1}
        found, bases = [], _bases(study, [target for target in contested if target.run and target.question])
        for target, own in contested.items():
            row = catalog.rows_by_key.get(target.key)
            if target.question is not None and (row is None or (target.run and target not in bases)):
                continue
            tags = edit_conflicts.tag_topic(own)
            typed = {frozenset(types & set(map(fold_text, side.value))) for side in tags.sides} - {frozenset()}
            matters = [matter for matter in edit_conflicts.shared_topics(own) if _is_worth_asking(matter)]
            matters += [edit_conflicts.verdict_topic(own, bases.get(target, "")), *[tags] * (len(typed) > 1)]
            found += [
                Disagreement(
                    matter,
                    row,
                    describer.run_name(target.run),
                    describer.subject(matter.action, matter.name),
                    _options(matter, describer, types),
                )
                for matter in matters
                if matter.is_split and not matter.settlement(own)
            ]
        return sorted(found, key=lambda own: (own.row or 0, own.run, own.about))


def _is_worth_asking(matter: ReviewTopic) -> bool:
    """Of the others, the newest stands."""
    return matter.action != EditAction.STAR and (matter.action != EditAction.RUN or matter.name == "name")


def _bases(study: Study, targets: list[EditTarget]) -> dict[EditTarget, str]:
    catalog, uids = study.catalog, {target.run for target in targets}
    reader = AnswerReader(study.db, [row for target in targets if (row := catalog.rows_by_key.get(target.key))])
    answers = (answer for run in catalog.runs if run.uid in uids for answer in reader.answers(run))
    pairs = ((reader.questions[answer.question], answer) for answer in answers)
    return {target_of(stored.question, answer): verdict_basis(stored, answer) for stored, answer in pairs}


def _options(matter: ReviewTopic, describer: EditDescriber, types: set[str]) -> list[tuple[str, str, Change]]:
    def chosen(side: Opinion) -> Any:
        """Settling error types leaves everyone's other tags."""
        if matter.action != EditAction.TAG:
            return side.value
        return sorted({*side.value, *(tag for own in matter.sides for tag in own.value if fold_text(tag) not in types)})

    holders: dict[str, list[Opinion]] = {}
    for side in sorted(matter.sides, key=lambda side: side.author):
        holders.setdefault(repr(chosen(side)), []).append(side)
    return [
        (
            ", ".join(dict.fromkeys(side.author for side in sides)),
            describer.value(matter.action, matter.name, sides[0].value),
            matter.settled_as(chosen(sides[0])),
        )
        for sides in holders.values()
    ]
