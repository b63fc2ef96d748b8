"""Caches the language model's keys and values, so that a prompt which begins like an earlier one is read from there on.

The cache sits directly before the language model, where pictures and sound have become embeddings and every token has
its position. A prompt is cut into blocks, and a block's key is a digest of everything that the model is given up to its
end. A prompt is read block by block whether or not any block is cached, so its result is the same to the last bit.

Importing this module loads torch, so only the worker process does.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from typing import Any

import torch
import transformers

from .tensor_cache import TensorCache, bytes_in, content_digest

Arguments = dict[str, Any]
CPU_BLOCK_TOKENS, GPU_BLOCK_TOKENS = 128, 1024  # a GPU takes hardly longer for a long block than for a short one
# The language models whose only memory of earlier tokens is their keys and values. Hybrids with recurrent layers,
# encoder-decoders and models with their own code read every prompt whole.
_PLAIN_DECODERS = frozenset({
    "gemma3_text", "gemma4_text", "llama", "mistral", "qwen2", "qwen2_5_omni_text", "qwen2_5_vl_text", "qwen2_vl_text",
    "qwen3", "qwen3_moe", "qwen3_omni_moe_text", "qwen3_vl_moe_text", "qwen3_vl_text",
})  # fmt: skip
_PLAIN_LAYERS = ("DynamicLayer", "DynamicSlidingWindowLayer", "DummyLayer")  # the last uses another layer's keys
_LENGTH_DEPENDENT_ROPE = ("dynamic", "longrope")
# The arguments that have something for each token, with the dimension along which the tokens lie.
_TOKEN_DIMENSIONS = {
    "input_ids": 1, "inputs_embeds": 1, "per_layer_inputs": 1, "visual_pos_masks": 1, "position_ids": -1,
    "cache_position": 0,
}  # fmt: skip
_MASK, _DEEPSTACK = "attention_mask", "deepstack_visual_embeds"


class PrefixCache:
    """Makes a network's language model use a cache for single prompts, by replacing its `forward`."""

    def __init__(self, network: Any) -> None:
        self.blocks = TensorCache()
        self.block_tokens = CPU_BLOCK_TOKENS if network.device.type == "cpu" else GPU_BLOCK_TOKENS
        self.needed_outputs = 1  # of how many of a prompt's last tokens the caller reads the output
        decoder = network.get_decoder()
        self._config: Any = getattr(decoder, "config", None)
        self.is_used = not network.config.is_encoder_decoder and decoder is not network and _is_plain(decoder)
        if not self.is_used:
            return
        forward = decoder.forward

        @wraps(forward)
        def cached(*values: Any, **arguments: Any) -> Any:
            cache = next((value for value in arguments.values() if isinstance(value, transformers.Cache)), None)
            if values or not _is_single_prompt(arguments, cache):
                return forward(*values, **arguments)
            return self._read_prompt(forward, arguments, cache)

        decoder.forward = cached

    def _read_prompt(self, forward: Callable[..., Any], arguments: Arguments, cache: Any) -> Any:
        length = _tokens_of(arguments).shape[1]
        last_seen = _last_seen(arguments.get(_MASK), length)
        if "logits_to_keep" in arguments:  # Gemma 4 would return only so many of each block's outputs
            arguments = arguments | {"logits_to_keep": 0}
        key, start, outputs = b"", 0, []
        used: list[tuple[bytes, Any]] = []
        room = self.blocks.max_bytes
        for end in self._block_ends(last_seen):
            block = _block_of(arguments, start, end)
            key = content_digest([key, block, last_seen[start:end]])
            states = self.blocks.get(key)
            if states is not None and end <= length - self.needed_outputs:
                for layer, keys, values in states:
                    cache.update(keys, values, layer)
            else:
                with _recording(cache) as states:
                    output = forward(**arguments | block | {_MASK: self._mask_of(arguments.get(_MASK), start, end)})
                outputs.append(output.last_hidden_state)
            room -= bytes_in(states)
            if end - start >= self.block_tokens and room >= 0:
                used.append((key, states))
            start = end
        for key, states in reversed(used):  # a block is of no use without those before it, so they must outlast it
            self.blocks.put(key, states)
        output.last_hidden_state = torch.cat(outputs, 1)[:, -self.needed_outputs :]
        return output

    def _block_ends(self, last_seen: Any) -> list[int]:
        """Returns where the blocks end. No block ends inside a picture whose tokens attend to those after them."""
        ends = [0]
        for end, furthest in enumerate(last_seen.cummax(0).values.tolist(), 1):
            if end == len(last_seen) or (end - ends[-1] >= self.block_tokens and furthest < end):
                ends.append(end)
        return ends[1:]

    def _mask_of(self, mask: Any, start: int, end: int) -> Any:
        """Returns a block's part of the attention mask. Without one, the language model makes a causal mask itself."""
        if not isinstance(mask, Mapping) or all(value is None for value in mask.values()):
            return None
        device = next(value.device for value in mask.values() if value is not None)
        causal = torch.ones(1, 1, end - start, end, dtype=torch.bool, device=device).tril(start)
        parts = {}
        for kind, value in mask.items():
            first = max(start - self._config.sliding_window + 1, 0) if kind == "sliding_attention" else 0
            parts[kind] = (causal if value is None else value[:, :, start:end])[..., first:end].contiguous()
        return parts


def _is_plain(decoder: Any) -> bool:
    config = getattr(decoder, "config", None)
    if config is None or config.model_type not in _PLAIN_DECODERS:
        return False
    rope = str(getattr(config, "rope_parameters", ""))
    return (
        type(decoder).__module__.startswith("transformers.")
        and not any(kind in rope for kind in _LENGTH_DEPENDENT_ROPE)
        and getattr(config, "use_bidirectional_attention", None) in (None, False, "vision")
        and getattr(config, "is_causal", True)
    )


def _tokens_of(arguments: Arguments) -> Any:
    return arguments["input_ids"] if arguments.get("inputs_embeds") is None else arguments["inputs_embeds"]


def _is_single_prompt(arguments: Arguments, cache: Any) -> bool:
    """Returns whether the call reads one prompt from its start, and has no argument that cannot be cut into blocks."""
    if type(cache) is not transformers.DynamicCache or cache.get_seq_length() or len(_tokens_of(arguments)) != 1:
        return False
    if not all(type(layer).__name__ in _PLAIN_LAYERS for layer in cache.layers):
        return False
    known = {*_TOKEN_DIMENSIONS, _MASK, _DEEPSTACK}
    if any(bytes_in(value) for name, value in arguments.items() if name not in known):
        return False
    mask = arguments.get(_MASK)
    if isinstance(mask, Mapping):
        are_boolean = all(value is None or getattr(value, "dtype", None) is torch.bool for value in mask.values())
        return are_boolean and mask.keys() <= {"full_attention", "sliding_attention"}
    return mask is None or (isinstance(mask, torch.Tensor) and mask.ndim == 2 and bool(mask.all()))


def _last_seen(mask: Any, length: int) -> Any:
    """Returns for each token the last token that it attends to, which in a causal model is itself."""
    last = torch.arange(length)
    for value in mask.values() if isinstance(mask, Mapping) else ():
        if value is not None:
            last = torch.maximum(last, length - 1 - value[0, 0].flip(-1).byte().argmax(-1).cpu())
    return last


def _block_of(arguments: Arguments, start: int, end: int) -> Arguments:
    """Returns the tokens' own arguments, from `start` to `end`."""
    block = {
        name: arguments[name].narrow(dimension, start, end - start)
        for name, dimension in _TOKEN_DIMENSIONS.items()
        if arguments.get(name) is not None
    }
    if arguments.get(_DEEPSTACK) is not None:  # Qwen3's features for deeper layers have a row for each visual token
        is_visual = arguments["visual_pos_masks"].reshape(_tokens_of(arguments).shape[1], -1)[:, 0]
        first, last = int(is_visual[:start].sum()), int(is_visual[:end].sum())
        block[_DEEPSTACK] = [features[first:last] for features in arguments[_DEEPSTACK]]
    return block


@contextmanager
def _recording(cache: Any) -> Iterator[list[tuple[int, Any, Any]]]:
    """Notes the keys and values that each layer adds. A layer with a sliding window does not keep them all itself."""
    states, update = [], cache.update

    def record(keys: Any, values: Any, layer: int, *more: Any, **options: Any) -> Any:
        states.append((layer, keys, values))
        return update(keys, values, layer, *more, **options)

    cache.update = record
    try:
        yield states
    finally:
        del cache.update
