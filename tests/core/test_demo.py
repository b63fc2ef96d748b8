"""The demo's recorded evidence. If it is no longer current, run `python -m scripts.demo.evidence`."""

import json
import subprocess
import sys

from cuelens.core.demo import RECORDED_EVIDENCE, write_demo
from cuelens.core.evidence.display import EvidenceDisplay
from cuelens.core.evidence.pictures import pictures_of_pass
from cuelens.core.evidence.records import EvidenceKind
from cuelens.core.evidence.stored import current_evidence, next_measured
from cuelens.core.study import Study

WITHOUT_TORCH = """import sys
sys.modules.update(torch=None, torchvision=None, transformers=None)  # as if they were not installed
from cuelens.app.cli import main
study, out = sys.argv[1:]
assert main(["demo", "--to", study]) == 0
assert main(["export", study, "--question", "lift-object", "--evidence", "--dry-run", "--out", out]) == 0
sys.exit(main(["evidence", study, "lift-object", "--run", "SmolVLM2-256M 4 frames", "--by", "parts"]))
"""


def test_every_recorded_measurement_is_current_in_a_moved_copy_and_its_pictures_open(tmp_path):
    write_demo(tmp_path / "old" / "a.cuelens")
    by_question = {}
    with Study((tmp_path / "old").rename(tmp_path / "new") / "a.cuelens") as study:
        answer = next_measured(study, 1)
        while (found := current_evidence(study, answer))[0].question.id not in by_question:
            by_question[found[0].question.id] = found
            answer = next_measured(study, answer.question, answer.run.row)
        lifted = EvidenceDisplay(by_question["lift-object"])
        hand = lifted.strongest(EvidenceKind.PARTS)[0].mark
        assert hand.omission.part == "left hand"  # which holds the dumbbell
        assert len(pictures_of_pass(study, lifted.by_kind[EvidenceKind.PARTS], hand.number)) == 4
    everything = [evidence for found in by_question.values() for evidence in found]
    recorded = [tuple(json.loads(line)[1:3]) for line in RECORDED_EVIDENCE.read_bytes().splitlines()]
    assert sorted((evidence.question.id, evidence.kind) for evidence in everything) == sorted(recorded)
    assert all(evidence.is_complete and not evidence.stand_in for evidence in everything)
    assert len(by_question) >= 3 and {kind for _, kind in recorded} >= {"frames", "sweep", "regions", "parts"}


def test_the_commands_show_it_without_torch(tmp_path):
    command = [sys.executable, "-c", WITHOUT_TORCH, tmp_path / "a.cuelens", tmp_path / "a.html"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "the evidence of 1 answer" in done.stdout and "The largest fall is without the left hand" in done.stdout
