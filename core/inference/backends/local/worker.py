"""The process that runs the models that answer and judge. Its tasks are "device", "load", "answer" and "grade"."""

import gc
from importlib import import_module
from typing import Any, TextIO

import numpy as np

from cuelens.core.errors import CueLensError
from cuelens.core.inference.message import Message
from cuelens.core.inference.model import Model
from cuelens.core.scoring.default_judge import equivalence
from cuelens.core.text import count_of, replace_surrogates
from cuelens.core.workers.downloads import load_failure
from cuelens.core.workers.networks import before_each_layer, best_device, read_config
from cuelens.core.workers.protocol import WorkerMain


class _Worker(WorkerMain):
    def __init__(self, events: TextIO) -> None:
        super().__init__(events)
        self._model: Model | None = None
        self._backend: Any = None
        self._abilities: dict[str, bool] = {}

    def perform(self, task: str, request: dict[str, Any]) -> object:
        if task == "device":
            import_module("torchvision")  # which fails beside a build of torch that it was not made for

            return best_device()
        model = Model(**request.pop("model"))
        self.subject = model.name
        self._load(model)
        tasks: dict[str, Any] = {"load": lambda: self._abilities, "answer": self._answer, "grade": self._grade}
        return tasks[task](**request)

    def _load(self, model: Model) -> None:
        if model == self._model:
            return
        self._model = self._backend = None
        gc.collect()  # frees the old model's memory first
        self.fetch(model)
        self.send(status=f"Loading {model.short}")
        from . import entailment, generation, loading

        config = read_config(model)
        if loading.is_classifier(config):
            try:
                self._backend = entailment.EntailmentModel(model.name, best_device())
            except (OSError, ValueError, CueLensError) as error:
                raise load_failure(model.name, error) from error
            self._abilities = {"grades": True}
        else:
            self._backend = generation.ReplyGenerator(model, config)
            self._abilities = self._backend.abilities
        before_each_layer(self._backend.model, self.stop_if_cancelled)
        self._model = model

    def _answer(self, media: str, key: str, **values: Any) -> dict[str, Any]:
        with np.load(media) as arrays:
            message = Message(pictures=list(arrays.get("pictures", ())), sound=arrays.get("sound"), **values)
        count = len(message.pictures)
        self.send(status=f"Looking at {count_of(count, 'frame')}" if count else "Reading the question")
        result = self._backend.answer(message, key, lambda piece: self.send(text=piece))
        return dict(
            result._replace(
                response=replace_surrogates(result.response), thinking=replace_surrogates(result.thinking)
            )._asdict()
        )

    def _grade(self, question: str, references: list[str], reply: str) -> dict[str, Any]:
        try:
            return equivalence.grade(question, references, reply, self._backend)._asdict()
        except equivalence.CannotJudge as error:
            raise CueLensError(str(error)) from error


if __name__ == "__main__":
    _Worker.main()
