"""Runs a transformers classifier of pictures or of sound that the user names. Importing this loads torch."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from cuelens.core.workers.downloads import load_failure, revision_of
from cuelens.core.workers.errors import ModelUnavailable
from cuelens.core.workers.networks import best_device, read_config

# Labels that tell a person's sex, age or race, such as "Female", "20-29" and "East Asian".
_ABOUT_WHO = re.compile(
    r"(fe)?male|(wo)?m[ae]n|boy|girl|gender|age|child|teen(ager)?|(young )?adult|elderly|\d+ ?- ?\d+( years)?"
    r"|white|black|caucasian|(east |southeast |south )?asian|african|indian|latino.*|hispanic|middle eastern",
    re.IGNORECASE,
)
_MANY_LABELS = 100  # a model of things in general may have a few such words among its own


class Classifier:
    """Holds a classifier, which `model` gives as a hub id or a folder. Raises ModelUnavailable if it is none."""

    def __init__(self, model: str, takes: Literal["image", "audio"]) -> None:
        self.name, self._takes, config = Path(model).name, takes, read_config(model)
        network_class, known, processor_class = (
            (
                transformers.AutoModelForImageClassification,
                transformers.MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING,
                transformers.AutoImageProcessor,
            )
            if takes == "image"
            else (
                transformers.AutoModelForAudioClassification,
                transformers.MODEL_FOR_AUDIO_CLASSIFICATION_MAPPING,
                transformers.AutoFeatureExtractor,
            )
        )
        if type(config) not in known:
            what = "pictures" if takes == "image" else "sound"
            raise ModelUnavailable(f"{model} is a {config.model_type} model, which does not classify {what}.")
        self.labels = _labels_of(model, config.id2label)
        if config.problem_type == "regression" or len(self.labels) < 2:
            raise ModelUnavailable(f"{model} gives numbers and not classes. Name a classifier.")
        self._are_independent = config.problem_type == "multi_label_classification"
        revision = revision_of(model)
        try:
            self._processor = processor_class.from_pretrained(model, revision=revision)
            network, report = network_class.from_pretrained(
                model, revision=revision, config=config, dtype=torch.float32, output_loading_info=True
            )
            self._network = network.to(best_device()).eval()
        except Exception as error:  # each format of weights, and each device, fails in a way of its own
            raise load_failure(model, error) from error
        # transformers fills in a missing layer at random. The mask's embedding is used only in training.
        if missing := [key for key in report["missing_keys"] if not key.endswith("masked_spec_embed")]:
            raise ModelUnavailable(f"{model} lacks some of a classifier's weights, such as {min(missing)}.")

    @property
    def sampling_rate(self) -> int:
        """The samples a second that a classifier of sound takes."""
        return int(self._processor.sampling_rate)

    def probabilities(self, items: Sequence[np.ndarray]) -> NDArray[np.float64]:
        """Returns a row for each RGB picture or mono waveform, with a column for each of `labels`."""
        rows = []
        for item in items:  # one at a time, since padding changes what some models of sound say
            if self._takes == "image":
                inputs = self._processor(images=item, return_tensors="pt", input_data_format="channels_last")
            else:
                inputs = self._processor(item, sampling_rate=self.sampling_rate, return_tensors="pt")
            with torch.inference_mode():
                logits = self._network(**inputs.to(self._network.device)).logits[0]
            rows.append((logits.sigmoid() if self._are_independent else logits.softmax(0)).tolist())
        return np.array(rows, float).reshape(len(items), len(self.labels))


def _labels_of(model: str, by_number: dict[int, str]) -> list[str]:
    """Returns the labels in order, each only once. Raises ModelUnavailable if they tell people's sex, age or race."""
    labels = [str(by_number[number]) for number in sorted(by_number)]
    words = {part for label in labels for part in (label.replace("_", " "), *re.split(r"[_\s]", label))}
    if len(labels) < _MANY_LABELS and len(about_who := sorted(filter(_ABOUT_WHO.fullmatch, words))) > 1:
        raise ModelUnavailable(
            f'{model} has labels such as "{about_who[0]}", and CueLens estimates nobody\'s age, gender or race.'
        )
    return [label if labels.index(label) == number else f"{label} ({number})" for number, label in enumerate(labels)]
