"""Finds boxes around people with any object detector that transformers can load. It is the slowest step."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import transformers

from cuelens.core.media.orientation import Picture
from cuelens.core.workers.downloads import load_failure, revision_of
from cuelens.core.workers.errors import ModelUnavailable
from cuelens.core.workers.networks import before_each_layer, read_config

from .geometry import Detection

# A sixth of what DETR was trained on, and as much quicker. It still finds all who are large enough to give joints.
_PIXELS = 320 * 568
_MIN_SCORE = 0.5
# From timm's names for a ResNet's layers to transformers' own.
_RESNET_NAMES = {
    r"model\.conv1\.": "model.embedder.embedder.convolution.",
    r"model\.bn1\.": "model.embedder.embedder.normalization.",
    **{
        rf"layer{stage + 1}\.(\d+)\.{old}\.": rf"encoder.stages.{stage}.layers.\1.{new}."
        for stage in range(4)
        for old, new in (
            (r"downsample\.0", "shortcut.convolution"),
            (r"downsample\.1", "shortcut.normalization"),
            *((f"conv{layer + 1}", f"layer.{layer}.convolution") for layer in range(3)),
            *((f"bn{layer + 1}", f"layer.{layer}.normalization") for layer in range(3)),
        )
    },
}
_RESNET_DEPTHS = {"resnet50": [3, 4, 6, 3], "resnet101": [3, 4, 23, 3]}


class PersonDetector:
    """Holds a detector, which `name` gives as a hub id or a folder. It must have the label "person"."""

    def __init__(self, name: str, device: str) -> None:
        config = read_config(name)
        if type(config) not in transformers.MODEL_FOR_OBJECT_DETECTION_MAPPING:
            raise ModelUnavailable(f"{name} is a {config.model_type} model, which does not detect objects.")
        self._labels = [int(number) for number, label in config.id2label.items() if label.lower() == "person"]
        if not self._labels:
            raise ModelUnavailable(f'{name} has no label "person", so it cannot find people.')
        revision = revision_of(name)
        try:
            self._processor = transformers.AutoImageProcessor.from_pretrained(name, revision=revision)
            network, report = transformers.AutoModelForObjectDetection.from_pretrained(
                name,
                revision=revision,
                config=config,
                dtype=torch.float32,
                output_loading_info=True,
                **_without_timm(config),
            )
            self._network = network.to(device, memory_format=torch.channels_last).eval()
        except Exception as error:  # each format of weights, and each device, fails in a way of its own
            raise load_failure(name, error) from error
        if missing := report["missing_keys"]:
            raise ModelUnavailable(f"{name} lacks some of a detector's weights, such as {min(missing)}.")
        self._check: Callable[[], None] = lambda: None
        before_each_layer(self._network, lambda *_: self._check())

    def people(self, picture: Picture, check: Callable[[], None]) -> list[Detection]:
        """Returns the people in a picture. `check` is called before each layer, and may raise to stop the work."""
        self._check = check
        height, width = picture.shape[:2]
        inputs = self._processor(
            images=picture,
            return_tensors="pt",
            input_data_format="channels_last",
            **self._resize_options(width, height),
        )
        with torch.inference_mode():
            outputs = self._network(**inputs.to(self._network.device))
        (objects,) = self._processor.post_process_object_detection(outputs, _MIN_SCORE, [(height, width)])
        return [
            Detection(score, np.clip(box, 0, (width, height) * 2).astype(np.float32))
            for score, label, box in zip(*(objects[key].tolist() for key in ("scores", "labels", "boxes")), strict=True)
            if label in self._labels
        ]

    def _resize_options(self, width: int, height: int) -> dict[str, Any]:
        """Returns the processor's options that scale a picture to about `_PIXELS`."""
        if not self._processor.size.get("shortest_edge"):  # it was trained at one size
            return {}
        scale = math.sqrt(_PIXELS / (width * height))
        across, down = (32 * max(1, round(side * scale / 32)) for side in (width, height))
        return {"size": {"height": down, "width": across}}


def _without_timm(config: Any) -> dict[str, Any]:
    """Makes a DETR configuration use transformers' ResNet in place of timm's, which has the same layers.

    Returns the options for `from_pretrained` that rename the checkpoint's weights to match.
    """
    depths = _RESNET_DEPTHS.get(getattr(getattr(config, "backbone_config", None), "backbone", ""))
    if config.model_type != "detr" or not depths or config.dilation:
        return {}
    config.backbone_config = transformers.ResNetConfig(depths=depths, out_features=["stage4"])
    return {"key_mapping": _RESNET_NAMES}
