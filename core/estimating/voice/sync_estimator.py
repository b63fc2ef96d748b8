"""The estimator "sync", which finds the offset between lips and sound. The work itself is in `sync_estimation`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cuelens.core.estimating.faces.model_files import WEIGHTS as FACE_WEIGHTS
from cuelens.core.estimating.options import EstimateOptions
from cuelens.core.estimating.protocol import EstimateInput, Estimation, Estimator
from cuelens.core.estimating.weights import Weights
from cuelens.core.records import CameraView
from cuelens.core.tracks.estimates import EstimateLabel, seems_first_person
from cuelens.core.tracks.kinds.lip_sync import SOUND_DELAY, LipSync, SoundDelay

from .estimator import VoiceEstimator

if TYPE_CHECKING:
    from .sync_estimation import SyncModels

_VOICE = VoiceEstimator()


class SyncEstimator(Estimator):
    """It finds one `SoundDelay`. It is apart from the voice, since following faces takes ten times as long."""

    name = "sync"
    kind = LipSync.kind
    noun = "lip sync"
    title = "offset between lips and sound"
    needs = "picture"
    help = "Finds by how many milliseconds the sound comes after the lips (+) or before them (−)"
    endings = LipSync.endings
    icon = LipSync.icon
    offered_after = _VOICE.name
    libraries = (*_VOICE.libraries, "ai_edge_litert", "cv2")

    def start(self, models: "SyncModels", given: EstimateInput) -> Estimation:
        from .sync_estimation import SyncEstimation

        return SyncEstimation(models, given)

    def write(self, out: Path, found: Sequence[SoundDelay], label: EstimateLabel, media: Path) -> list[str]:
        found[0].write(out, label)
        return [found[0].words]

    def load(self, options: EstimateOptions, files: Mapping[str, Path]) -> "SyncModels":
        from cuelens.core.estimating.faces.networks import FaceNetworks

        from .sync_estimation import SyncModels

        return SyncModels(_VOICE.load(options, files), FaceNetworks(files))

    def needed_weights(self, options: EstimateOptions) -> list[Weights]:
        return [*_VOICE.needed_weights(options), *FACE_WEIGHTS]

    def suits(self, view: CameraView) -> bool:
        return not seems_first_person(view)

    def figures(self, path: Path) -> dict[str, Any]:
        delay = SoundDelay.read(path)
        return {SOUND_DELAY: delay.milliseconds, "in_doubt": delay.sure_milliseconds is None}
