"""Times a first question, a second on the same frames, and leaving out each frame, in plain transformers and CueLens.

Plain transformers runs as a model's card describes, which on a CPU is in float32. `batching.py` times batches on a GPU.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import torch
import transformers

from cuelens.core.demo import write_demo
from cuelens.core.inference.asking import prepare_question
from cuelens.core.inference.message import Message
from cuelens.core.inference.model import Model
from cuelens.core.inference.pictures import render_pictures
from cuelens.core.inference.plan import plan_inputs
from cuelens.core.inference.runner import ModelRunner
from cuelens.core.inference.setup import Setup
from cuelens.core.records import Kind
from cuelens.core.study import Study, clips, questions
from cuelens.core.workers.networks import best_device
from cuelens.core.workers.progress import ProgressReporter

QUIET = ProgressReporter()
Result = TypeVar("Result")


class PlainTransformers:
    """Asks the model as its card describes, but without cutting pictures into tiles, as CueLens does too."""

    def __init__(self, name: str) -> None:
        device = best_device()
        self._processor = transformers.AutoProcessor.from_pretrained(name, do_image_splitting=False)
        dtype = torch.float32 if device == "cpu" else "auto"
        self._model = transformers.AutoModelForImageTextToText.from_pretrained(name, dtype=dtype).to(device)

    def answer(self, message: Message) -> str:
        inputs = self._inputs(message)
        tokens = self._model.generate(**inputs, max_new_tokens=message.new_tokens, do_sample=False)
        return str(self._processor.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)).strip()

    def log_likelihood(self, message: Message) -> float:
        """Returns the mean log-probability of the message's first scored reply, from one pass."""
        tokens = self._processor.tokenizer.encode(f" {message.scored[0]}", add_special_tokens=False)
        inputs, reply = self._inputs(message), torch.tensor(tokens, device=self._model.device)
        inputs["input_ids"] = torch.cat([inputs["input_ids"], reply[None, :-1]], 1)
        inputs["attention_mask"] = torch.ones_like(inputs["input_ids"])
        with torch.inference_mode():
            logits = self._model(**inputs, logits_to_keep=len(reply)).logits[0]
        return -float(torch.nn.functional.cross_entropy(logits.float(), reply))

    def _inputs(self, message: Message) -> transformers.BatchFeature:
        pictures = [{"type": "image", "image": picture} for picture in message.pictures]
        chat = [{"role": "user", "content": [*pictures, {"type": "text", "text": message.prompt}]}]
        options = {"add_generation_prompt": True, "tokenize": True, "return_dict": True, "return_tensors": "pt"}
        return self._processor.apply_chat_template(chat, **options).to(self._model.device, dtype=self._model.dtype)


def message_of(study: Study, setup: Setup, row: int) -> Message:
    stored = questions.load(study.db, [row])[row]
    plan = plan_inputs(setup, stored.question, clips.load(study, stored.clip or 0))
    assert plan.video
    return Message(plan.prompt, render_pictures(plan.video, plan.recipe))


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def time_leaving_out(plain: PlainTransformers, runner: ModelRunner, model: Model, whole: Message) -> float:
    """Returns how many times as fast CueLens scores a reply without each frame in turn, once it has answered."""
    frames = list(whole.pictures)
    passes = [replace(whole, pictures=frames[:index] + frames[index + 1 :]) for index in range(len(frames))]
    theirs, expected = timed(lambda: list(map(plain.log_likelihood, passes)))
    seconds, found = timed(lambda: [runner.answer(model, message, QUIET).log_likelihoods[0] for message in passes])
    difference = max(abs(ours - other) for ours, other in zip(found, expected, strict=True))
    print(f"leaving out each frame:  plain {theirs:6.2f} s, CueLens {seconds:6.2f} s")
    print(f"The log-likelihoods differ by at most {difference:.3f}.")
    return theirs / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM2-256M-Video-Instruct")
    parser.add_argument("--frames", type=int, default=8)
    parser.add_argument("--clips", type=int, default=2, help="how many of the demo's clips to ask about")
    arguments = parser.parse_args()
    setup, ratios = Setup(Model(arguments.model), arguments.frames), dict[str, list[float]](first=[], second=[])
    with (
        tempfile.TemporaryDirectory() as scratch,
        Study(write_demo(Path(scratch, "demo.cuelens"))) as study,
        ModelRunner() as runner,
    ):
        plain = PlainTransformers(arguments.model)
        print(f"CueLens computes in {runner.abilities(setup.model, QUIET).precision} on {best_device()}.")

        def theirs(setup: Setup, row: int) -> str:
            return plain.answer(message_of(study, setup, row))

        def ours(setup: Setup, row: int) -> str:
            return prepare_question(study, runner, setup, row, QUIET)().incoming.reply.response

        for way in (theirs, ours):
            way(Setup(setup.model, 1, mirrored=True), 1)  # warms up, on a picture that does not come again
        for clip in list(clips.names(study))[: arguments.clips]:
            rows = [stored.row for stored in questions.of_clip(study.db, clip) if stored.question.kind is Kind.CHOICE]
            for (turn, speedups), row in zip(ratios.items(), rows, strict=False):
                (slow, expected), (seconds, reply) = (timed(partial(way, setup, row)) for way in (theirs, ours))
                speedups.append(slow / seconds)
                replies = repr(reply) if reply == expected else f"{reply!r}, but plain {expected!r}"
                print(
                    f"clip {clip}, {turn:6} question: plain {slow:6.2f} s, CueLens {seconds:6.2f} s, {replies}",
                    flush=True,
                )
        last = replace(message_of(study, setup, row), new_tokens=0, scored=[reply])
        leaving_out = time_leaving_out(plain, runner, setup.model, last)
    first, second = (statistics.median(speedups) for speedups in ratios.values())
    print(f"CueLens is {first:.1f} times as fast on a first question, {second:.1f} times on a second,")
    print(f"and {leaving_out:.1f} times at leaving out each of {arguments.frames} frames.")


if __name__ == "__main__":
    main()
