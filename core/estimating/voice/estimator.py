"""The estimator "voice", which measures pitch, loudness, speaking rate and pauses. The work itself is in `engine`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cuelens.core.estimating.options import EstimateOptions, ModelChoice
from cuelens.core.estimating.protocol import EstimateInput, Estimation, Estimator
from cuelens.core.estimating.speech.model_files import SEGMENTATION, SILERO
from cuelens.core.estimating.weights import Weights
from cuelens.core.tracks import Signal, write_signals
from cuelens.core.tracks.estimates import EstimateLabel
from cuelens.core.tracks.kinds.voice import Voice

if TYPE_CHECKING:
    from .engine import VoiceEngine


class VoiceEstimator(Estimator):
    """What it finds are signals. Its `model` is a classifier, and there is no default."""

    name = "voice"
    kind = Voice.kind
    noun = "voice"
    title = "voice: pitch, loudness, rate and pauses"
    needs = "sound"
    help = "Measures pitch, loudness, speaking rate and pauses, for each speaker if the clip has speakers"
    endings = Voice.endings
    icon = Voice.icon
    libraries = ("onnxruntime", "swift_f0")
    model_choice = ModelChoice(
        "Emotion class&ifier", "Optional: a transformers audio classifier, whose guess for each utterance gets a lane"
    )

    def start(self, models: "VoiceEngine", given: EstimateInput) -> Estimation:
        from .engine import VoiceEstimation

        return VoiceEstimation(models, given)

    def write(self, out: Path, found: Sequence[Signal], label: EstimateLabel, media: Path) -> list[str]:
        write_signals(out, found, label)
        return [signal.title for signal in found if not signal.is_detail and np.isfinite(signal.values).any()]

    def load(self, options: EstimateOptions, files: Mapping[str, Path]) -> "VoiceEngine":
        from .engine import VoiceEngine
        from .listening import VoiceListener

        if not options.model:
            return VoiceEngine(VoiceListener(files), None)
        from cuelens.core.estimating.classifier import Classifier

        return VoiceEngine(VoiceListener(files), Classifier(options.model, "audio"))

    def hub_models(self, options: EstimateOptions) -> list[str]:
        return [options.model] if options.model else []

    def needed_weights(self, options: EstimateOptions) -> list[Weights]:
        return [SEGMENTATION, SILERO]

    def summary(self, names: Sequence[str], is_first_person: bool) -> str:
        return "; ".join(names) or "no sound"  # a guess's name has a comma
