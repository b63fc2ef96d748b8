"""Asks a study's choice questions in float32 and in a faster precision, and counts how often the option is the same."""

import argparse
import statistics
from pathlib import Path

from cuelens.core.inference.asking import prepare_question
from cuelens.core.inference.model import MIXED_PRECISION, Model
from cuelens.core.inference.runner import ModelRunner
from cuelens.core.inference.setup import Setup
from cuelens.core.records import Kind, Reply
from cuelens.core.scoring.extraction import read_reply
from cuelens.core.study import Study, clips, questions
from cuelens.core.workers.progress import ProgressReporter


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path, help="a study with videos; nothing is stored in it")
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM2-256M-Video-Instruct")
    parser.add_argument("--frames", type=int, default=2)
    parser.add_argument("--precision", choices=(MIXED_PRECISION, "bfloat16"), default=MIXED_PRECISION)
    arguments = parser.parse_args()
    replies: dict[str, list[Reply]] = {}
    with Study(arguments.study) as study, ModelRunner() as runner:
        of_clips = (stored for clip in clips.names(study) for stored in questions.of_clip(study.db, clip))
        asked = [stored for stored in of_clips if stored.question.kind is Kind.CHOICE]
        for precision in (arguments.precision, "float32"):
            setup = Setup(Model(arguments.model, precision=precision), arguments.frames, max_tokens=32)
            if runner.abilities(setup.model, ProgressReporter()).precision != precision:
                raise SystemExit(f"This computer lacks {precision}.")
            ways = (prepare_question(study, runner, setup, stored.row, ProgressReporter()) for stored in asked)
            replies[precision] = [ask().incoming.reply for ask in ways]
    same, differences = 0, []
    for stored, *pair in zip(asked, *replies.values(), strict=True):
        chosen = [read_reply(reply.response, stored.question.options, stored.question.text).key for reply in pair]
        low, full = ((reply.fields or {}).get("probabilities", {}) for reply in pair)
        if low and full:
            differences.append(max(abs(low[key] - full[key]) for key in full))
        if chosen[0] is not None and chosen[0] == chosen[1]:
            same += 1
        else:
            print(f"{stored.question.key}: {pair[0].response!r} {low}, but in float32 {pair[1].response!r} {full}")
    print(f"The same option is chosen on {same} of {len(asked)} questions ({same / len(asked):.1%}).")
    median, most = statistics.median(differences), max(differences)
    print(f"A question's largest change of probability has a median of {median:.3f}, and is at most {most:.3f}.")


if __name__ == "__main__":
    main()
