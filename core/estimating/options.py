"""What to estimate and with which models, and what that would download."""

from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from cuelens.core.errors import CueLensError
from cuelens.core.folders import absolute
from cuelens.core.inference.model import Model
from cuelens.core.inference.suggestions import this_machine
from cuelens.core.workers import downloads
from cuelens.core.workers.errors import ModelUnavailable

from . import weights
from .pose import model_files as pose_parts
from .speech import model_files as speech_parts
from .weights import Weights

POSE, SPEECH = "pose", "speech"
NOUNS = {POSE: "people", SPEECH: "speakers"}
LANDMARKS = pose_parts.BODY.name
_RUNTIMES = {POSE: ("ai_edge_litert", "cv2"), SPEECH: ("onnxruntime",)}


@dataclass(frozen=True)
class EstimateOptions:
    kind: str
    model: str = ""  # the person detector, or Whisper; empty for the default
    weights: str = ""  # a folder of the networks that are single files
    speakers: int | None = None
    language: str = ""  # empty to have it found
    words: bool = True
    landmarks: str = ""  # a file in place of BlazePose's

    @property
    def folder(self) -> Path | None:
        return Path(self.weights) if self.weights else None

    @property
    def hub_model(self) -> Model | None:
        if self.kind == POSE:
            return Model(self.model or pose_parts.DETECTOR).resolved
        return Model(self.model or default_whisper()).resolved if self.words else None

    @property
    def pose_weights(self) -> list[Weights]:
        return [own for own in pose_parts.WEIGHTS if not (self.landmarks and own.name == LANDMARKS)]

    def settled(self) -> "EstimateOptions":
        """With whole paths. A pose's `model` may be BlazePose's file, or a folder of weights, and not a detector."""
        own, path = replace(self, weights=self.weights and str(absolute(self.weights))), Path(self.model).expanduser()
        if own.folder and not own.folder.is_dir():
            raise CueLensError(f"{self.weights}: there is no such folder of weights.")
        if self.kind == POSE and path.suffix == ".tflite":
            if not path.is_file():
                raise CueLensError(f"{self.model}: there is no such file.")
            return replace(own, model="", landmarks=str(absolute(path)))
        if self.kind == POSE and self.model and path.is_dir() and not (path / "config.json").exists():
            if not any(file.suffix in (".tflite", ".whl") for file in path.iterdir()):
                raise CueLensError(f"{self.model}: this folder holds neither a detector nor BlazePose's weights.")
            return replace(own, model="", weights=str(absolute(path)))
        return own


def default_whisper() -> str:
    return speech_parts.WHISPERS["cuda" if this_machine().accelerated else "cpu"]


def check_installed(kind: str) -> None:
    if not (downloads.models_installed() and all(map(find_spec, _RUNTIMES[kind]))):
        raise ModelUnavailable(downloads.HOW_TO_INSTALL)


def download_size(choices: EstimateOptions) -> int:
    """In bytes. It may ask the hub, and fetches nothing."""
    check_installed(choices.kind)
    hub = sum(file.size for file in downloads.missing(choices.hub_model)) if choices.hub_model else 0
    if choices.kind == POSE:
        return hub + weights.download_size(choices.pose_weights, choices.folder)
    return hub + speech_parts.download_size(choices.folder)
