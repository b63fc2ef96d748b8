"""Times a batch run on a GPU, through plain batched `generate` and through CueLens.

Every message has frames of its own, so CueLens's caches save it nothing. Both ways start from decoded pictures.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import transformers

from cuelens.core.errors import CueLensError
from cuelens.core.inference.backends.local.precision import weights_type
from cuelens.core.inference.message import Completion, Message
from cuelens.core.inference.model import Model
from cuelens.core.inference.runner import ModelRunner
from cuelens.core.workers.networks import best_device
from cuelens.core.workers.progress import ProgressReporter

BATCH_SIZE = 16
QUIET = ProgressReporter()


class PlainBatches:
    """Asks the model as its card describes for a batch, but without cutting pictures into tiles."""

    def __init__(self, name: str, precision: str) -> None:
        self._processor = transformers.AutoProcessor.from_pretrained(
            name, do_image_splitting=False, padding_side="left"
        )
        auto_class = transformers.AutoModelForImageTextToText
        self._model = auto_class.from_pretrained(name, dtype=weights_type(precision), device_map=best_device())

    def answer_all(self, messages: Sequence[Message]) -> None:
        for start in range(0, len(messages), BATCH_SIZE):
            batch = messages[start : start + BATCH_SIZE]
            texts, pictures = list(map(self._prompt, batch)), [message.pictures for message in batch]
            inputs = self._processor(text=texts, images=pictures, padding=True, return_tensors="pt")
            inputs = inputs.to(self._model.device, dtype=self._model.dtype)
            tokens = self._model.generate(**inputs, max_new_tokens=batch[0].new_tokens, do_sample=False)
            self._processor.batch_decode(tokens[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)

    def _prompt(self, message: Message) -> str:
        parts = [*({"type": "image"} for _ in message.pictures), {"type": "text", "text": message.prompt}]
        return str(
            self._processor.apply_chat_template([{"role": "user", "content": parts}], add_generation_prompt=True)
        )


def answer_all(runner: ModelRunner, model: Model, messages: Sequence[Message]) -> None:
    def prepare(message: Message, reporter: ProgressReporter) -> Callable[[], Completion]:
        return partial(runner.answer, model, message, reporter)

    for _, outcome in runner.run_each(model, messages, prepare, QUIET):
        if isinstance(outcome, CueLensError):
            raise outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM2-256M-Video-Instruct")
    parser.add_argument("--questions", type=int, default=64)
    parser.add_argument("--frames", type=int, default=8)
    parser.add_argument("--tokens", type=int, default=32, help="the most that a reply may have")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    model, random = Model(arguments.model), np.random.default_rng(0)

    def new_messages(count: int) -> list[Message]:
        clips = random.integers(0, 256, (count, arguments.frames, 360, 640, 3), np.uint8)
        prompts = (f"What happens{', and then' * (number % 7)}?" for number in range(count))
        return [
            Message(text, list(clip), new_tokens=arguments.tokens) for text, clip in zip(prompts, clips, strict=True)
        ]

    with ModelRunner() as runner:
        plain = PlainBatches(model.name, runner.abilities(model, QUIET).precision)
        ways = plain.answer_all, partial(answer_all, runner, model)
        for way in ways:
            way(new_messages(BATCH_SIZE))  # warms up
        ratios = []
        for _ in range(arguments.rounds):
            messages, seconds = new_messages(arguments.questions), []
            for way in ways:
                started = time.perf_counter()
                way(messages)
                seconds.append(time.perf_counter() - started)
            print(f"{len(messages)} questions: plain {seconds[0]:.2f} s, CueLens {seconds[1]:.2f} s", flush=True)
            ratios.append(seconds[1] / seconds[0])
    print(f"On {best_device()}, CueLens takes {statistics.median(ratios):.2f} times as long as plain batches.")


if __name__ == "__main__":
    main()
