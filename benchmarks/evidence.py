"""Measures whether evidence finds planted cues, and whether its ranking holds on real clips.

`choose` compares the kinds of mask on some planted cases, and `planted` reports on others. `real` takes a table of
choice questions with their videos, and removes the top-ranked frames or regions together, against random ones.
"""

import argparse
import random
import statistics
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from measuring import verdict
from planted_cues import COLOURS, PLANTERS
from scipy.stats import wilcoxon

from cuelens.core.answer import Answer
from cuelens.core.errors import never_cancelled
from cuelens.core.evidence.job import EvidenceJob
from cuelens.core.evidence.marks import EvidenceMark, marks_of, strongest_first
from cuelens.core.evidence.masking import DEFAULT_STYLE, FILLS, WHOLE_PICTURE, MaskStyle, pass_message, rectangle
from cuelens.core.evidence.records import Evidence, EvidenceKind, FrameMask, PassRole
from cuelens.core.evidence.stored import AnswerContext
from cuelens.core.importing import import_files
from cuelens.core.inference.asking import ask, message_for, probability_fields
from cuelens.core.inference.model import Model
from cuelens.core.inference.plan import plan_inputs
from cuelens.core.inference.runner import ModelRunner
from cuelens.core.inference.setup import Setup
from cuelens.core.records import Kind, Outcome
from cuelens.core.study import Study, questions
from cuelens.core.study.answers import AnswerReader
from cuelens.core.workers.progress import ProgressReporter

_MODEL = Model("HuggingFaceTB/SmolVLM2-256M-Video-Instruct")
_QUIET = ProgressReporter()
_TARGET = 0.9
_REMOVED = (1, 2, 3)  # how many things are removed together
_REAL_FRAMES = {EvidenceKind.FRAMES: 4, EvidenceKind.REGIONS: 1}
_COARSE_REGIONS = 9


def _answer(study: Study, runner: ModelRunner, row: int, frames: int) -> Answer:
    run = ask(study, runner, Setup(_MODEL, frames), row, _QUIET)
    return next(AnswerReader(study.db, [row]).answers(run))


def _evidence(job: EvidenceJob, runner: ModelRunner, is_coarse_enough: bool) -> Evidence:
    for evidence in job.run(runner, _QUIET):
        if is_coarse_enough and len(evidence.with_role(PassRole.OMISSION)) >= _COARSE_REGIONS:
            break
    return job.evidence


def _planted(scratch: Path, runner: ModelRunner, kind: EvidenceKind, seeds: Sequence[str], choosing: bool) -> None:
    styles = [DEFAULT_STYLE]
    if choosing and kind is EvidenceKind.FRAMES:
        styles = [MaskStyle("grey", True), MaskStyle("grey", False)]
    elif choosing:
        styles = [MaskStyle(fill) for fill in FILLS]
    right, first, margins = 0, Counter[MaskStyle](), {style: list[float]() for style in styles}
    for seed in seeds:
        chance, folder = random.Random(f"{kind} {seed}"), scratch / f"{kind} {seed}"
        folder.mkdir()
        options, letter = chance.sample(sorted(COLOURS), len(COLOURS)), chance.randrange(len(COLOURS))
        cue = PLANTERS[kind](folder / "clip.mp4", options[letter], chance)
        table = f"id,video,question,A,B,C,D,answer\nq,clip.mp4,{cue.text},{','.join(options)},{'ABCD'[letter]}\n"
        (folder / "questions.csv").write_text(table)
        import_files(folder / "s.cuelens", [folder / "questions.csv"])
        with Study(folder / "s.cuelens") as study:
            answer = _answer(study, runner, 1, cue.frames)
            if answer.assessment.final.outcome is not Outcome.RIGHT:
                print(f"  {kind} {seed}: answered wrongly", flush=True)
                continue
            right += 1
            for style in styles:
                job = EvidenceJob(study, answer, _MODEL, kind, style=style)
                marks = marks_of(_evidence(job, runner, choosing and kind is EvidenceKind.REGIONS))
                top = next((mark for mark in strongest_first(marks) if (mark.effect or 0) > 0), None)
                is_first = bool(top and cue.is_cue(top.omission))
                first[style] += is_first
                on_cue, elsewhere = (
                    max(mark.raw_effect or 0 for mark in marks if cue.is_cue(mark.omission) == is_cue)
                    for is_cue in (True, False)
                )
                margins[style].append(on_cue - elsewhere)
                found = f"{top.omission.part if top else 'nothing'} is first{'' if is_first else ', a miss'}"
                print(f"  {kind} {seed}, {_name(style)}: {found}; cue {on_cue:.2f}, rest {elsewhere:.2f}", flush=True)
    for style in styles:
        largest = sum(margin > 0 for margin in margins[style])  # even if it is within the noise floor
        figure = f"first in {first[style]} and largest in {largest} of {right} right, of {len(seeds)}"
        if right:
            figure += f"; mean lead {statistics.mean(margins[style]):.2f}"
        verdict(f"A planted cue, by {kind} ({_name(style)})", figure, bool(right) and first[style] >= _TARGET * right)


def _name(style: MaskStyle) -> str:
    return "frames dropped" if style.drops_frames else style.fill


def _fall_without(study: Study, runner: ModelRunner, evidence: Evidence, marks: Sequence[EvidenceMark]) -> float:
    """Returns how far the answer's probability falls when all these frames or regions are removed together."""
    key, inputs = evidence.original.assessment.reading or "", evidence.baseline.inputs
    if len(marks) == 1:
        return marks[0].raw_effect or 0.0
    if evidence.kind is EvidenceKind.FRAMES:
        removed = {frame for mark in marks for frame in mark.omission.frames}
        whole = FrameMask((rectangle(WHOLE_PICTURE),))
        masks = tuple(whole if frame in removed else FrameMask() for frame in inputs.recipe.frames)
    else:
        mask = FrameMask(tuple(rectangle(mark.omission.box) for mark in marks if mark.omission.box))
        masks = (mask,) * len(inputs.recipe.frames)
    inputs = replace(inputs, masks=masks, fill=DEFAULT_STYLE.fill)
    context, setup = AnswerContext.read(study, evidence.original), evidence.setup
    plan = plan_inputs(setup, context.question, context.clip, context.benchmark)
    message = pass_message(message_for(setup, context.question, plan, _QUIET), plan.video, inputs, never_cancelled)
    completion = runner.complete_answer(setup.model, message, None, _QUIET)
    after = probability_fields(context.question, plan, completion)["probabilities"][key]
    return float(evidence.baseline.reply.probabilities[key] - after)


def _real(scratch: Path, runner: ModelRunner, kind: EvidenceKind, table: Path) -> None:
    path = scratch / f"real {kind}.cuelens"
    import_files(path, [table])
    falls: list[tuple[list[float], list[float]]] = []  # for each question, the ranked curve and the random one
    with Study(path) as study:
        for row, stored in questions.load(study.db, range(1, len(study.catalog.clips) + 1)).items():
            if stored.question.kind is not Kind.CHOICE:
                continue
            answer = _answer(study, runner, row, _REAL_FRAMES[kind])
            if not (answer.assessment.reading and answer.probabilities):
                continue
            evidence = _evidence(EvidenceJob(study, answer, _MODEL, kind), runner, kind is EvidenceKind.REGIONS)
            ranked = sorted(marks_of(evidence), key=lambda mark: -(mark.raw_effect or 0))
            shuffled = random.Random(stored.question.id).sample(ranked, len(ranked))
            top, drawn = (
                [_fall_without(study, runner, evidence, order[:count]) for count in _REMOVED]
                for order in (ranked, shuffled)
            )
            falls.append((top, drawn))
            print(f"  {stored.question.id}: ranked {_spelled(top)}; random {_spelled(drawn)}", flush=True)
    # The first removal is the very pass that made the ranking, so only the later ones test it.
    leads = [sum(top[1:]) - sum(drawn[1:]) for top, drawn in falls]
    top, drawn = ([statistics.mean(step) for step in zip(*curves, strict=True)] for curves in zip(*falls, strict=True))
    print(f"  Mean fall without {_REMOVED} {kind}: ranked {_spelled(top)}; random {_spelled(drawn)}")
    p = wilcoxon(leads, alternative="greater").pvalue
    figure = f"faster on {sum(lead > 0 for lead in leads)} of {len(leads)} questions, p = {p:.3f}"
    verdict(f"Removing the top-ranked {kind}, against random ones", figure, p < 0.05)


def _spelled(falls: Sequence[float]) -> str:
    return " ".join(f"{fall:+.3f}" for fall in falls)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["choose", "planted", "real"], nargs="?", default="planted")
    parser.add_argument("table", type=Path, nargs="?", help="the questions, for `real`")
    parser.add_argument("--by", action="append", choices=list(map(str, PLANTERS)))
    parser.add_argument("--cases", type=int, default=20, help="of each kind")
    arguments = parser.parse_args()
    kinds = list(map(EvidenceKind, arguments.by or (_REAL_FRAMES if arguments.step == "real" else PLANTERS)))
    if arguments.step == "real" and not (arguments.table and set(kinds) <= set(_REAL_FRAMES)):
        parser.error("`real` needs a table of questions, and goes by frames or regions")
    with tempfile.TemporaryDirectory() as scratch, ModelRunner() as runner:
        for kind in kinds:
            if arguments.step == "real":
                _real(Path(scratch), runner, kind, arguments.table)
            else:
                seeds = [f"{arguments.step}-{number}" for number in range(arguments.cases)]
                _planted(Path(scratch), runner, kind, seeds, arguments.step == "choose")


if __name__ == "__main__":
    main()
