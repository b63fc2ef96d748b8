"""Helpers for any transformers network, whether it answers or estimates.

Importing this module loads torch, so only worker processes do.
"""

import os
from collections.abc import Callable
from typing import Any

import torch
import transformers

from .downloads import check_folder, load_failure, revision_of


def best_device() -> str:
    """Returns the device that CUELENS_DEVICE names, or else the fastest that torch can use."""
    if device := os.environ.get("CUELENS_DEVICE"):
        return device
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def fastest_precision(device: str) -> torch.dtype:
    """Returns bfloat16 where the hardware computes in it. Elsewhere it would be slower than float32."""
    if device.startswith("cuda"):
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = device == "cpu" and torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if is_native else torch.float32


def read_config(name: str, remote_code: bool = False) -> Any:
    """Returns the configuration of the model with this hub id or folder. Raises ModelUnavailable if there is none."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    check_folder(name)
    try:
        return transformers.AutoConfig.from_pretrained(name, trust_remote_code=remote_code, revision=revision_of(name))
    except (OSError, ValueError, ImportError) as error:
        raise load_failure(name, error) from error


def before_each_layer(network: Any, call: Callable[..., None]) -> None:
    """Has the network call `call` before each of its layers, which lets it be cancelled in the middle of a pass.

    On a CPU, most of the wait for a reply comes before its first word.
    """
    for module in network.modules():
        if isinstance(module, torch.nn.ModuleList):
            for layer in module:
                layer.register_forward_pre_hook(call)
