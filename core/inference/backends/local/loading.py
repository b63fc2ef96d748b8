"""Loading any transformers model. Importing this loads torch, so only the worker does."""

from importlib.metadata import version
from typing import Any

import torch
import transformers

from cuelens.core.errors import first_line
from cuelens.core.inference.model import Model
from cuelens.core.workers.downloads import has_only_pickled_weights, load_failure, revision_of
from cuelens.core.workers.errors import ModelUnavailable

# In order of preference: which configurations each takes, and its class.
_KINDS = (
    ("MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING", "AutoModelForImageTextToText"),
    ("MODEL_FOR_MULTIMODAL_LM_MAPPING", "AutoModelForMultimodalLM"),
    ("MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING", "AutoModelForSeq2SeqLM"),
    ("MODEL_FOR_CAUSAL_LM_MAPPING", "AutoModelForCausalLM"),
)
_UNUSED_SHARE = 0.01  # of the weights; some checkpoints leave out small parts that answering never uses


def is_classifier(config: Any) -> bool:
    return any(name.endswith("ForSequenceClassification") for name in config.architectures or ())


def load(model: Model, config: Any, device: str) -> tuple[Any, Any]:
    """The network, and its processor or else its tokenizer."""
    options = {"trust_remote_code": model.remote_code, "revision": revision_of(model.name)}
    try:
        kind = _class_for(model, config)
        is_text = kind in (transformers.AutoModelForCausalLM, transformers.AutoModelForSeq2SeqLM)
        # Models with their own code often call themselves language models, though they see.
        sees = model.remote_code and any("vision" in name or "img" in name for name in config.to_dict())
        reader = transformers.AutoTokenizer if is_text and not sees else transformers.AutoProcessor
        processor = reader.from_pretrained(model.name, **options)
        dtype = torch.float32 if device == "cpu" else "auto"
        # Straight onto a GPU, so that a large model need not fit in the computer's own memory too.
        place = {"device_map": device} if device.startswith("cuda") else {}
        pickled = {"use_safetensors": False} if has_only_pickled_weights(model.name) else {}
        network = _whole_network(kind, model.name, config, dtype=dtype, **options, **place, **pickled)
    except (OSError, ValueError, ImportError) as error:
        raise load_failure(model.name, error) from error
    writer = getattr(network, "thinker", network)  # models that also speak keep the part that writes here
    end_tokens = _end_tokens(network, writer, getattr(processor, "tokenizer", processor))
    writer = _adapted(writer, model.adapter) if model.adapter else writer
    # An end token that is forced at the limit would pass a cut reply off as a whole one.
    writer.generation_config.eos_token_id, writer.generation_config.forced_eos_token_id = end_tokens, None
    return writer.to(device).eval(), processor


def details_of(model: Model, network: Any) -> dict[str, Any]:
    details = {
        "revision": revision_of(model.name),
        "device": network.device.type,
        "dtype": str(network.dtype).removeprefix("torch."),
        "torch": str(torch.__version__),
        "transformers": transformers.__version__,
    }
    if model.adapter:
        details |= {"adapter_revision": revision_of(model.adapter), "peft": version("peft")}
    return details | ({"remote_code": True} if model.remote_code else {})


def _class_for(model: Model, config: Any) -> Any:
    own_code = getattr(config, "auto_map", None) or {}
    for mapping, name in _KINDS:
        if type(config) in getattr(transformers, mapping, ()) or (model.remote_code and name in own_code):
            return getattr(transformers, name)
    if model.remote_code and "AutoModel" in own_code:
        return transformers.AutoModel
    raise ModelUnavailable(f"{model.name} is a {config.model_type} model, which writes no answers.")


def _whole_network(kind: Any, name: str, config: Any, **options: Any) -> Any:
    """Refuses a model whose files lack some of its weights. transformers would fill those with random numbers."""
    if config.model_type == "qwen2_5_omni":  # its loader fails when it is asked for the report
        return kind.from_pretrained(name, **options)
    network, report = kind.from_pretrained(name, output_loading_info=True, **options)
    missing = {key: values.numel() for key, values in network.named_parameters() if key in report["missing_keys"]}
    if sum(missing.values()) > _UNUSED_SHARE * network.num_parameters():
        raise ModelUnavailable(
            f"{name} lacks some of its weights, such as {max(missing, key=missing.__getitem__)}, so its answers would "
            "be random. Fetch it again, or save the whole model."
        )
    return network


def _end_tokens(network: Any, writer: Any, tokenizer: Any) -> list[int]:
    """Every token that ends a reply. Qwen3-Omni's writing part knows none, and is told by the whole model."""
    stated = [
        writer.generation_config.eos_token_id,
        network.generation_config.eos_token_id,
        getattr(network.config, "im_end_token_id", None),
        tokenizer.eos_token_id,
    ]
    tokens = [token for entry in stated for token in (entry if isinstance(entry, list | tuple) else [entry])]
    return [token for token in dict.fromkeys(tokens) if token is not None]


def _adapted(network: Any, adapter: str) -> Any:
    """Merged into the weights, so that it costs no time."""
    try:
        import peft

        return peft.PeftModel.from_pretrained(network, adapter, revision=revision_of(adapter)).merge_and_unload()
    except (OSError, ValueError, ImportError, RuntimeError, AttributeError) as error:
        raise ModelUnavailable(
            f"{adapter} could not be loaded as this model's adapter. ({first_line(error)})"
        ) from error
