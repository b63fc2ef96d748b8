"""The worker process that embeds. Each task names its model, which is downloaded and loaded when first asked for."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO, TypeVar

from cuelens.core.workers.protocol import WorkerMain

from .vectors import pack, unpack_picture

_Encoder = TypeVar("_Encoder")


class _EmbeddingWorker(WorkerMain):
    """Holds the encoders that have been loaded, by their models' names."""

    subject = "The embedding"

    def __init__(self, events: TextIO) -> None:
        super().__init__(events)
        self._encoders: dict[str, Any] = {}

    def perform(self, task: str, request: dict[str, Any]) -> object:
        tasks: dict[str, Callable[..., object]] = {
            "sentences": self._embed_sentences,
            "pictures": self._embed_pictures,
            "captions": self._embed_captions,
        }
        return tasks[task](**request)

    def _embed_sentences(self, model: str, sentences: list[str]) -> object:
        from .sentences import SentenceEncoder

        return pack(self._encoder(model, SentenceEncoder).embed(sentences, self.stop_if_cancelled))

    def _embed_pictures(self, model: str, pictures: list[dict[str, Any]]) -> object:
        from .pictures import PictureEncoder

        return pack(self._encoder(model, PictureEncoder).embed_pictures(list(map(unpack_picture, pictures))))

    def _embed_captions(self, model: str, captions: list[str]) -> object:
        from .pictures import PictureEncoder

        return pack(self._encoder(model, PictureEncoder).embed_captions(captions, self.stop_if_cancelled))

    def _encoder(self, model: str, load: Callable[[str], _Encoder]) -> _Encoder:
        if model not in self._encoders:
            self.download_models(Path(model).name, [model])
            self.send(status=f"Loading {Path(model).name}")
            self._encoders[model] = load(model)
        encoder: _Encoder = self._encoders[model]
        return encoder


if __name__ == "__main__":
    _EmbeddingWorker.main()
