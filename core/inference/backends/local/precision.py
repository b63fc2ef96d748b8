"""Chooses the precision that a model computes in, and sets a network up for the mixed one.

Importing this module loads torch, so only the worker process does.
"""

from collections.abc import Callable
from typing import Any

import torch

from cuelens.core.inference.model import MIXED_PRECISION
from cuelens.core.workers.networks import fastest_precision

_PATCHES_WORTH_OWN_ATTENTION = range(256, 4097)


def precision_for(wanted: str, config: Any, device: str) -> str:
    """Returns the wanted precision if the device computes in it, and otherwise the default.

    On a GPU, the default is the one that the model was saved in. On a CPU it is the mixed one: the picture encoder
    takes most of the time, and loses next to nothing in bfloat16, while a language model then changes its close calls.
    """
    usable = {"float32", *(("bfloat16", MIXED_PRECISION) if fastest_precision(device) is torch.bfloat16 else ())}
    if wanted in usable:
        return wanted
    if device != "cpu":
        return str(config.dtype or config.get_text_config().dtype or "float32").removeprefix("torch.")
    sees = hasattr(getattr(config, "thinker_config", config), "vision_config")
    return MIXED_PRECISION if sees and MIXED_PRECISION in usable else "float32"


def weights_type(precision: str) -> Any:
    """Returns the torch type in which to load the weights."""
    return torch.float32 if precision == MIXED_PRECISION else getattr(torch, precision)


def mix_precision(network: Any) -> None:
    """Has the layers of a float32 network's picture encoder multiply in bfloat16. Sums and norms stay in float32."""
    encoder = network.get_encoder(modality="image") if hasattr(network, "get_encoder") else network
    if encoder is network or encoder is network.base_model:  # transformers found none
        return
    stacks = [module for module in encoder.modules() if isinstance(module, torch.nn.ModuleList)]
    for layer in max(stacks, key=lambda stack: sum(weights.numel() for weights in stack.parameters()), default=()):
        for module in layer.modules():
            if type(module) is torch.nn.Linear:
                module.to(torch.bfloat16)
        layer.forward = _in_bfloat16(layer.forward, network.device.type)


def _in_bfloat16(forward: Callable[..., Any], device_type: str) -> Callable[..., Any]:
    def mixed(*values: Any, **options: Any) -> Any:
        with torch.autocast(device_type, torch.bfloat16), _AttentionByHead():
            return forward(*values, **options)

    return mixed


class _AttentionByHead(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Works out unmasked attention one head at a time, as plain matrix products.

    On some CPUs torch's own attention is no quicker in bfloat16 than in float32, and this takes under half as long.
    """

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        options = kwargs or {}
        if function is torch.nn.functional.scaled_dot_product_attention and len(args) == 3:
            queries, keys, values = args
            mask = options.get("attn_mask")
            is_masked = options.get("is_causal") or not (mask is None or (mask.dtype is torch.bool and mask.all()))
            is_suited = queries.is_cpu and queries.shape == keys.shape == values.shape
            if is_suited and not is_masked and queries.shape[-2] in _PATCHES_WORTH_OWN_ATTENTION:
                scaled = queries * (options.get("scale") or queries.shape[-1] ** -0.5)
                heads = zip(scaled.flatten(0, -3), keys.flatten(0, -3), values.flatten(0, -3), strict=True)
                outputs = [(query @ key.T).softmax(-1) @ value for query, key, value in heads]
                return torch.stack(outputs).view(queries.shape)
        return function(*args, **options)
