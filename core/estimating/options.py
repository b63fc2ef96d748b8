"""The user's choices for an estimate: what to find and with which models, and what that would download."""

from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from cuelens.core.errors import CueLensError
from cuelens.core.folders import absolute
from cuelens.core.workers import downloads
from cuelens.core.workers.errors import ModelUnavailable
from cuelens.core.workers.hardware import this_machine

from . import weights
from .pose import model_files as pose_files
from .speech import model_files as speech_files
from .weights import Weights

POSE, SPEECH = "pose", "speech"
NOUNS = {POSE: "people", SPEECH: "speakers"}
LANDMARKS = pose_files.BODY.name
_RUNTIMES = {POSE: ("ai_edge_litert", "cv2"), SPEECH: ("onnxruntime",)}


@dataclass(frozen=True)
class EstimateOptions:
    """The choices for one kind of estimate. They are stored with a batch, so the fields must keep their names."""

    kind: str  # POSE or SPEECH
    model: str = ""  # the person detector, or Whisper; empty for the default
    weights: str = ""  # a folder with the networks that are single files
    speakers: int | None = None  # how many there are; None to have it found
    language: str = ""  # empty to have it found
    words: bool = True  # whether Whisper writes down what is said
    landmarks: str = ""  # a file in place of BlazePose's

    @property
    def weights_folder(self) -> Path | None:
        return Path(self.weights) if self.weights else None

    @property
    def hub_model(self) -> str | None:
        """The hub id or folder of the detector or of Whisper, or None if neither is needed."""
        if self.kind == POSE:
            return downloads.absolute_if_folder(self.model or pose_files.DETECTOR)
        return downloads.absolute_if_folder(self.model or default_whisper()) if self.words else None

    @property
    def needed_weights(self) -> list[Weights]:
        """The networks that are single files, without one that the user has replaced."""
        if self.kind == SPEECH:
            return list(speech_files.WEIGHTS)
        return [network for network in pose_files.WEIGHTS if not (self.landmarks and network.name == LANDMARKS)]

    def resolved(self) -> "EstimateOptions":
        """Returns the options with absolute paths. Raises CueLensError if a file or a folder is not there.

        For a pose, `model` may also name BlazePose's file or a folder of weights. It is then moved to its own field.
        """
        options = replace(self, weights=self.weights and str(absolute(self.weights)))
        if options.weights_folder and not options.weights_folder.is_dir():
            raise CueLensError(f"{self.weights}: there is no such folder of weights.")
        path = Path(self.model).expanduser()
        if self.kind == POSE and path.suffix == ".tflite":
            if not path.is_file():
                raise CueLensError(f"{self.model}: there is no such file.")
            return replace(options, model="", landmarks=str(absolute(path)))
        if self.kind == POSE and self.model and path.is_dir() and not (path / "config.json").exists():
            if not any(file.suffix in (".tflite", ".whl") for file in path.iterdir()):
                raise CueLensError(f"{self.model}: this folder holds neither a detector nor BlazePose's weights.")
            return replace(options, model="", weights=str(absolute(path)))
        return options


def default_whisper() -> str:
    """Returns the hub id of the Whisper model that suits this machine."""
    return speech_files.WHISPERS["cuda" if this_machine().accelerated else "cpu"]


def check_installed(kind: str) -> None:
    """Raises ModelUnavailable unless the libraries for this kind of estimate are installed."""
    if not (downloads.models_installed() and all(map(find_spec, _RUNTIMES[kind]))):
        raise ModelUnavailable(downloads.HOW_TO_INSTALL)


def download_size(options: EstimateOptions) -> int:
    """Returns the bytes that this estimate would download. It may ask the hub for sizes, but fetches nothing."""
    check_installed(options.kind)
    hub_files = downloads.missing(options.hub_model) if options.hub_model else []
    return sum(file.size for file in hub_files) + weights.download_size(options.needed_weights, options.weights_folder)
