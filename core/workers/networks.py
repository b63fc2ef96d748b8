"""JOINED: say what this file does."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers

from cuelens.core.inference.model import Model

from .downloads import load_failure, revision_of
from .errors import ModelUnavailable


def best_device() -> str:
    found = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    return os.environ.get("CUELENS_DEVICE") or found


def read_config(model: Model) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    for name in filter(None, (model.name, model.adapter)):
        if name.startswith(("/", ".", "~")) and not Path(name).is_dir():
            raise ModelUnavailable(f"{name}: there is no such model folder.")
    try:
        return transformers.AutoConfig.from_pretrained(
            model.name, trust_remote_code=model.remote_code, revision=revision_of(model.name)
        )
    except (OSError, ValueError, ImportError) as error:
        raise load_failure(model.name, error) from error


def before_each_layer(network: Any, call: Callable[..., None]) -> None:
    """For stopping in time: on a CPU most of the wait comes before the first word."""
    for module in network.modules():
        if isinstance(module, torch.nn.ModuleList):
            for layer in module:
                layer.register_forward_pre_hook(call)
