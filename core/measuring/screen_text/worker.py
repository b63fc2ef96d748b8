"""The worker process that reads text. Its one task, "read", takes a picture and returns the lines in it."""

import base64
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from cuelens.core.errors import first_line
from cuelens.core.estimating import weights
from cuelens.core.workers.downloads import format_size
from cuelens.core.workers.errors import ModelUnavailable
from cuelens.core.workers.protocol import WorkerMain

from .model_files import WEIGHTS

if TYPE_CHECKING:
    from .ocr import TextReader


class _TextWorker(WorkerMain):
    """Downloads and loads the networks when the first picture comes."""

    subject = "Reading the text"

    def perform(self, task: str, request: dict[str, Any]) -> object:
        return self._reader.read(np.frombuffer(base64.b64decode(request["pixels"]), np.uint8).reshape(request["shape"]))

    @cached_property
    def _reader(self) -> "TextReader":
        try:
            from .ocr import TextReader
        except ImportError as error:
            raise ModelUnavailable(f"A library that reads text does not load: {first_line(error)}") from error
        if size := weights.download_size(WEIGHTS):
            self.send(status=f"Downloading the text reader, {format_size(size)}")
        names = " and ".join(network.name for network in WEIGHTS)
        advice = f"unzip that file elsewhere and put its {names} in {weights.cached_weights_folder()}"
        return TextReader(weights.fetch(WEIGHTS, progress=self.report_download, offline_advice=advice))


if __name__ == "__main__":
    _TextWorker.main()
