"""JOINED: say what this file does."""

import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from cuelens.core.errors import FileError
from cuelens.core.inference.message import Completion, Message
from cuelens.core.inference.model import Model
from cuelens.core.inference.pictures import picture_digest
from cuelens.core.scoring.default_judge.equivalence import Grade
from cuelens.core.stored_json import digest
from cuelens.core.workers.process import WorkerProcess
from cuelens.core.workers.progress import ProgressReporter


class ModelProcess(WorkerProcess):
    """Keeps a model loaded between questions."""

    def __init__(self) -> None:
        super().__init__(f"{__package__}.worker", "Try fewer frames or a smaller model.")

    def device(self, reporter: ProgressReporter) -> str:
        """Loads the libraries, and says where a model would run."""
        return str(self.call("device", reporter))

    def abilities(self, model: Model, reporter: ProgressReporter) -> dict[str, bool]:
        """Loads it, and says whether it `sees`, `hears`, or only `grades`."""
        return dict(self._call("load", model, reporter))

    def answer(self, model: Model, message: Message, reporter: ProgressReporter) -> Completion:
        values = {name: getattr(message, name) for name in ("prompt", "letters", "thinking", "new_tokens", "video")}
        key = digest([picture_digest(picture) for picture in message.pictures]) if message.pictures else ""
        arrays = {"pictures": np.array(message.pictures) if key else None, "sound": message.sound}
        given: dict[str, Any] = {name: array for name, array in arrays.items() if array is not None}
        with tempfile.TemporaryDirectory(prefix="cuelens-") as folder:
            media = Path(folder, "media.npz")
            try:
                np.savez(media, **given)
            except OSError as error:
                raise FileError.from_os(media, error) from error
            done = self._call("answer", model, reporter, media=str(media), key=key, **values)
        return Completion.from_json(done)

    def grade(
        self, model: Model, question: str, references: Sequence[str], reply: str, reporter: ProgressReporter
    ) -> Grade:
        return Grade(**self._call("grade", model, reporter, question=question, references=references, reply=reply))

    def _call(self, task: str, model: Model, reporter: ProgressReporter, **values: object) -> Any:
        return self.call(task, reporter, model=asdict(model.resolved), **values)
