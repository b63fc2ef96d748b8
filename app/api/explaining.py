"""The Python calls that say what an answer rests on: `evidence` and `why`."""

from pathlib import Path
from typing import Any, Unpack

from cuelens.core.errors import CueLensError
from cuelens.core.inference.tries import find_original

from .arguments import FileName, Names, name_of, names_in
from .model_use import HoldsModels, ModelChoice, ModelOptions, as_json_rows
from .progress import collected, remark
from .warning import warn


class ExplainingMethods(HoldsModels):
    """Measures evidence. Without a model these calls ask the run's own, and any other is labelled a stand-in."""

    def evidence(
        self,
        question: str | None = None,
        *,
        where: str | None = None,
        run: str | None = None,
        model: ModelChoice | None = None,
        by: Names | None = None,
        for_answer: str | None = None,
        pictures: FileName | None = None,
        again: bool = False,
        dry_run: bool = False,
        **options: Unpack[ModelOptions],
    ) -> list[dict[str, Any]]:
        """Leaves out one thing at a time, and returns a row for each with its `effect`. Stored passes are kept.

        `by` is frames, sweep, regions, people, parts, words or sound. `for_answer` is "given", "reference" or an
        option. With `where` in place of a question, it measures many answers, and returns a row for each kind of each.
        `dry_run` only prints how many passes there are.
        """
        from cuelens.core.evidence.job import EvidenceJob
        from cuelens.core.evidence.marks import GIVEN, chosen_in
        from cuelens.core.evidence.pictures import save_passes
        from cuelens.core.evidence.reports import kind_for_one_answer, mark_rows, plan_many, summary_rows
        from cuelens.core.evidence.sentences import sentences_of

        with self._using_models(options, ModelOptions) as use:
            kind = kind_for_one_answer(question, where, names_in(by))
            if kind is None or question is None:
                if for_answer or pictures:
                    raise CueLensError("for_answer= and pictures= are for one question, and not for where=.")
                chosen = use.model(model, of_run=self.catalog.find_run(run) if run else None)
                work = plan_many(self, where or "", run, chosen, names_in(by), warn, again=again)
                remark(work.forecast(use.runner))
                return [] if dry_run else as_json_rows(collected(summary_rows(work, use.runner, use.reporter)))
            (_, original), wanted = find_original(self, name_of(question), run), for_answer or GIVEN
            job = EvidenceJob(self, original, use.model_to_try(self, original, model), kind, again=again)
            chosen_in(job.evidence, wanted)  # an unknown answer is refused before any pass is made
            remark(job.forecast(use.runner).words)
            if dry_run:
                return []
            rows = collected(mark_rows(job, wanted, use.runner, use.reporter))
        for sentence in sentences_of(job.evidence, wanted):
            remark(sentence)
        if pictures:
            save_passes(self, job.evidence, Path(pictures))
        return as_json_rows(rows)

    def why(
        self,
        question: str,
        *,
        run: str | None = None,
        model: ModelChoice | None = None,
        by: Names | None = None,
        no_evidence: bool = False,
        **options: Unpack[ModelOptions],
    ) -> list[dict[str, Any]]:
        """Runs the standard tries on an answer, measures its evidence, and returns what was `observed` at each step."""
        from cuelens.core.evidence.reports import kinds_named, why_rows
        from cuelens.core.evidence.why_plan import plan_why

        if by and no_evidence:
            raise CueLensError("Give by= or no_evidence=, not both.")
        with self._using_models(options, ModelOptions) as use:
            asked, original = find_original(self, name_of(question), run)
            chosen = use.model_to_try(self, original, model)
            plan = plan_why(
                self, use.runner, original, chosen, kinds_named(names_in(by)) if by or no_evidence else None
            )
            remark(plan.words)
            return as_json_rows(why_rows(self, use.runner, asked, original, chosen, plan.kinds, use.reporter))
