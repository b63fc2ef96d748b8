"""Measures the demo's evidence with the real model, and writes it where each copy of the demo gets it from.

`python -m scripts.demo.evidence` does only this, and keeps the clips and the answers.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from cuelens.core.demo import RECORDED_EVIDENCE, write_demo
from cuelens.core.evidence.job import EvidenceJob
from cuelens.core.evidence.records import EvidenceKind
from cuelens.core.evidence.sentences import sentences_of
from cuelens.core.inference.model import Model
from cuelens.core.inference.runner import ModelRunner
from cuelens.core.inference.tries import find_original, model_for_try
from cuelens.core.stored_json import to_json
from cuelens.core.study import Study, evidence_rows
from cuelens.core.workers.progress import ProgressReporter

RUN = "SmolVLM2-256M 4 frames"
CASES = {
    "lift-other-hand": "frames parts",  # right, and it rests on the trunk and the arm at the hip
    "lift-object": "frames regions parts",  # no one frame matters, but the hand with the dumbbell does
    "mime-last": "frames sweep",  # wrong, and no moment of the clip would have put it right
}


def record_evidence() -> None:
    """Passes that are recorded already are not made again. Rows that no longer hold are dropped."""
    lines = []
    with (
        TemporaryDirectory() as scratch,
        Study(write_demo(Path(scratch, "demo.cuelens"))) as study,
        ModelRunner() as runner,
    ):
        for key, kinds in CASES.items():
            question, answer = find_original(study, key, RUN)
            for kind in map(EvidenceKind, kinds.split()):
                job = EvidenceJob(study, answer, model_for_try(study, answer, Model("")), kind)
                *_, evidence = job.run(runner, ProgressReporter(warn=print))
                print(key, kind, *sentences_of(evidence), flush=True)
                newest = evidence_rows.of_question(study.db, question)[0]
                lines.append(to_json([question.dataset, question.id, *newest]) + "\n")
    RECORDED_EVIDENCE.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    record_evidence()
