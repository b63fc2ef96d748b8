"""Caches what a model works out from pictures. On a CPU, that is nine tenths of the time of an answer.

Where a family's encoder looks at each frame alone, each frame is cached alone. Other results are cached by the whole
set of pictures. Every key is a digest of the arguments themselves.

Importing this module loads torch, so only the worker process does.
"""

import copy
import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any

import torch

from .tensor_cache import TensorCache, content_digest

Arguments = dict[str, Any]
# The families in which no frame's features depend on another frame.
_ENCODE_FRAMES_ALONE = frozenset({
    "gemma3", "gemma4", "idefics3", "internvl", "llava", "qwen2_5_omni_thinker", "qwen2_5_vl", "qwen2_vl",
    "qwen3_5", "qwen3_5_moe", "qwen3_omni_moe_thinker", "qwen3_vl", "qwen3_vl_moe", "smolvlm",
})  # fmt: skip
_ROW_FOR_EACH_FRAME = frozenset({"pixel_values", "pixel_attention_mask", "image_position_ids"})
_PATCHES_AND_GRID = ({"pixel_values", "image_grid_thw"}, {"pixel_values_videos", "video_grid_thw"})
_PIXEL_BYTES = 1 << 29  # for what the image processor makes, which is large and quick to make again


class FeatureCache:
    """Makes a network's encoders and its image processor use a cache, by replacing their methods."""

    def __init__(self, network: Any, image_processor: Any) -> None:
        self.pixels, self.features = TensorCache(_PIXEL_BYTES), TensorCache()
        self._is_encoding = False
        by_frame = network.config.model_type in _ENCODE_FRAMES_ALONE
        self._cache_method(image_processor, "preprocess", self.pixels, by_frame=False)
        for name in ("get_image_features", "get_video_features"):
            owner = network.base_model if hasattr(network.base_model, name) else network
            self._cache_method(owner, name, self.features, by_frame)

    def _cache_method(self, owner: Any, name: str, results: TensorCache, by_frame: bool) -> None:
        method = getattr(owner, name, None)
        if method is None:
            return
        parameter_names = list(inspect.signature(method).parameters)

        @wraps(method)  # generate() reads the signature
        def cached(*values: Any, **options: Any) -> Any:
            if self._is_encoding:  # one of the methods calls another
                return method(*values, **options)
            self._is_encoding = True
            try:
                arguments = dict(zip(parameter_names, values, strict=False)) | options
                if by_frame and options.get("return_dict") and (frames := _split_arguments(arguments)):
                    return self._encode_frames(method, arguments, frames)
                return _whole_result(results, method, values, options)
            finally:
                self._is_encoding = False

        setattr(owner, name, cached)

    def _encode_frames(self, method: Callable[..., Any], arguments: Arguments, frames: list[Arguments]) -> Any:
        """Returns the encoder's output for all the frames, having encoded only those that are new."""
        settings = {name: value for name, value in arguments.items() if name not in frames[0]}
        keys = [content_digest(settings | frame) for frame in frames]
        outputs = {key: self.features.get(key) for key in keys}
        new = list({key: frame for key, frame in zip(keys, frames, strict=True) if outputs[key] is None}.items())
        # A CPU is no quicker with several frames at once, and one at a time they round alike in any company.
        is_cpu = next(iter(frames[0].values())).is_cpu
        for group in [[entry] for entry in new] if is_cpu or not new else [new]:
            output = method(**settings, **{name: torch.cat([frame[name] for _, frame in group]) for name in frames[0]})
            sizes = [max(map(len, frame.values())) for _, frame in group]
            for index, (key, _) in enumerate(group):
                outputs[key] = _frame_of(output, index, sizes)
                self.features.put(key, outputs[key])
        return _joined([outputs[key] for key in keys])


def _whole_result(results: TensorCache, method: Callable[..., Any], values: Sequence[Any], options: Arguments) -> Any:
    try:
        key = content_digest([method.__name__, values, options])
    except TypeError:
        return method(*values, **options)
    if (result := results.get(key)) is None:
        result = method(*values, **options)
        results.put(key, result)
    return copy.copy(result)  # callers take entries out of it


def _split_arguments(arguments: Arguments) -> list[Arguments]:
    """Returns each frame's part of an encoder's tensors, or nothing if they are laid out in an unknown way."""
    tensors = {name: value for name, value in arguments.items() if isinstance(value, torch.Tensor)}
    if set(tensors) in _PATCHES_AND_GRID:
        # Qwen's families. A video's frames are encoded in pairs, and each pair is one step of its grid.
        patches_name, grid_name = sorted(tensors, key=lambda name: "grid" in name)
        grids = [[1, height, width] for steps, height, width in tensors[grid_name].tolist() for _ in range(steps)]
        patches = tensors[patches_name].split([height * width for _, height, width in grids])
        rows = tensors[grid_name].new_tensor(grids).split(1)
        return [{patches_name: part, grid_name: grid} for part, grid in zip(patches, rows, strict=True)]
    if "pixel_values" not in tensors or not tensors.keys() <= _ROW_FOR_EACH_FRAME:
        return []
    if tensors["pixel_values"].ndim == 5:  # SmolVLM has a row for each message, and in it one for each frame
        tensors = {name: value.flatten(0, 1).unsqueeze(1) for name, value in tensors.items()}
    count = len(tensors["pixel_values"])
    return [{name: value[index : index + 1] for name, value in tensors.items()} for index in range(count)]


def _frame_of(output: Any, index: int, sizes: Sequence[int]) -> Any:
    """Returns one frame's part of an encoder's output, without what only the encoder needs.

    `sizes` are the rows that each frame had in the input, to which its rows in a single tensor are in proportion.
    """

    def part_of(features: Any) -> Any:
        if not isinstance(features, torch.Tensor):
            return [features[index].clone()]
        start, end = (len(features) * sum(sizes[:count]) // sum(sizes) for count in (index, index + 1))
        return features[start:end].clone()

    parts = {"pooler_output": part_of(output.pooler_output)}
    if layers := output.get("deepstack_features"):
        parts["deepstack_features"] = list(map(part_of, layers))
    return type(output)(**parts)


def _joined(outputs: Sequence[Mapping[str, Any]]) -> Any:
    def join(parts: Sequence[Any]) -> Any:
        return torch.cat(list(parts)) if isinstance(parts[0], torch.Tensor) else [part[0] for part in parts]

    fields = {"pooler_output": join([output["pooler_output"] for output in outputs])}
    if "deepstack_features" in outputs[0]:
        layers = zip(*(output["deepstack_features"] for output in outputs), strict=True)
        fields["deepstack_features"] = list(map(join, layers))
    return type(outputs[0])(**fields)
