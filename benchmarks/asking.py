"""Times a first and a second question on the same frames, through plain transformers and through CueLens."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
import transformers

from cuelens.core.demo import write_demo
from cuelens.core.inference.asking import prepare_question
from cuelens.core.inference.message import NEW_TOKENS
from cuelens.core.inference.model import Model
from cuelens.core.inference.pictures import render_pictures
from cuelens.core.inference.plan import plan_inputs
from cuelens.core.inference.runner import ModelRunner
from cuelens.core.inference.setup import Setup
from cuelens.core.records import Kind
from cuelens.core.study import Study, clips, questions
from cuelens.core.workers.networks import best_device
from cuelens.core.workers.progress import ProgressReporter


class PlainTransformers:
    """Asks the model as its card describes, but without cutting pictures into tiles, as CueLens does too."""

    def __init__(self, name: str, study: Study) -> None:
        self._study, device = study, best_device()
        self._processor = transformers.AutoProcessor.from_pretrained(name, do_image_splitting=False)
        dtype = torch.float32 if device == "cpu" else "auto"
        self._model = transformers.AutoModelForImageTextToText.from_pretrained(name, dtype=dtype).to(device)

    def answer(self, setup: Setup, row: int) -> str:
        stored = questions.load(self._study.db, [row])[row]
        plan = plan_inputs(setup, stored.question, clips.load(self._study, stored.clip or 0))
        assert plan.video
        pictures = [{"type": "image", "image": picture} for picture in render_pictures(plan.video, plan.recipe)]
        chat = [{"role": "user", "content": [*pictures, {"type": "text", "text": plan.prompt}]}]
        options = {"add_generation_prompt": True, "tokenize": True, "return_dict": True, "return_tensors": "pt"}
        inputs = self._processor.apply_chat_template(chat, **options).to(self._model.device, dtype=self._model.dtype)
        tokens = self._model.generate(**inputs, max_new_tokens=NEW_TOKENS, do_sample=False)
        return str(self._processor.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)).strip()


def timed(work: Callable[[], str]) -> tuple[float, str]:
    started = time.perf_counter()
    reply = work()
    return time.perf_counter() - started, reply


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM2-256M-Video-Instruct")
    parser.add_argument("--frames", type=int, default=8)
    arguments = parser.parse_args()
    setup, ratios = Setup(Model(arguments.model), arguments.frames), dict[str, list[float]](first=[], second=[])
    with (
        tempfile.TemporaryDirectory() as scratch,
        Study(write_demo(Path(scratch, "demo.cuelens"))) as study,
        ModelRunner() as runner,
    ):
        plain = PlainTransformers(arguments.model, study)

        def ours(setup: Setup, row: int) -> str:
            return prepare_question(study, runner, setup, row, ProgressReporter())().incoming.reply.response

        for way in (plain.answer, ours):
            way(Setup(setup.model, 1), 1)  # loads and warms up
        for clip in clips.names(study):
            rows = [stored.row for stored in questions.of_clip(study.db, clip) if stored.question.kind is Kind.CHOICE]
            for (turn, speedups), row in zip(ratios.items(), rows, strict=False):
                (theirs, expected), (seconds, reply) = (timed(partial(way, setup, row)) for way in (plain.answer, ours))
                speedups.append(theirs / seconds)
                print(
                    f"clip {clip}, {turn:6} question: plain {theirs:6.2f} s, CueLens {seconds:6.2f} s, {reply!r}",
                    flush=True,
                )
                if reply != expected:
                    raise SystemExit(f"Plain transformers said {expected!r}.")
    first, second = (statistics.median(speedups) for speedups in ratios.values())
    print(f"A first question takes {1 / first:.2f} times as long, and a second is {second:.1f} times as fast.")


if __name__ == "__main__":
    main()
