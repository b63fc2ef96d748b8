"""The estimator "faces", which measures each face in a video. The work itself is in `engine`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cuelens.core.estimating.options import EstimateOptions
from cuelens.core.estimating.protocol import EstimateInput, Estimation, Estimator
from cuelens.core.estimating.weights import Weights
from cuelens.core.records import CameraView
from cuelens.core.text import count_of
from cuelens.core.tracks import Signal, write_signals
from cuelens.core.tracks.estimates import EstimateLabel, as_bystander, seems_first_person
from cuelens.core.tracks.kinds.faces import Faces

from .model_files import WEIGHTS

if TYPE_CHECKING:
    from .networks import FaceNetworks


class FacesEstimator(Estimator):
    """What it finds are signals, each of which names its person."""

    name = "faces"
    kind = Faces.kind
    noun = "faces"
    title = "faces: smile, mouth, brows, eyes, head and gaze"
    needs = "picture"
    help = "Measures each face's smile, mouth, brows, eyes, head turn, nod and gaze"
    endings = Faces.endings
    icon = Faces.icon
    libraries = ("ai_edge_litert", "cv2")

    def start(self, models: "FaceNetworks", given: EstimateInput) -> Estimation:
        from .estimation import FaceEstimation

        return FaceEstimation(models, given)

    def write(self, out: Path, found: Sequence[Signal], label: EstimateLabel, media: Path) -> list[str]:
        write_signals(out, found, label)
        return [signal.person for signal in found]

    def load(self, options: EstimateOptions, files: Mapping[str, Path]) -> "FaceNetworks":
        from .networks import FaceNetworks

        return FaceNetworks(files)

    def needed_weights(self, options: EstimateOptions) -> list[Weights]:
        return list(WEIGHTS)

    def suits(self, view: CameraView) -> bool:
        return not seems_first_person(view)

    def shown_names(self, names: Sequence[str], is_first_person: bool) -> list[str]:
        return [as_bystander(name) if is_first_person else name for name in names]

    def summary(self, names: Sequence[str], is_first_person: bool) -> str:
        return count_of(len(names), "face")
