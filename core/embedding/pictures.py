"""Runs SigLIP2, which embeds pictures and captions in one space. It loads torch, so only the worker imports it."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import torch
import transformers

from cuelens.core.media.orientation import Picture
from cuelens.core.text import replace_surrogates
from cuelens.core.workers.downloads import load_failure, revision_of
from cuelens.core.workers.errors import ModelUnavailable
from cuelens.core.workers.networks import best_device, fastest_precision, read_config

from .vectors import Vectors

_MODEL_TYPES = ("siglip", "siglip2")
_CAPTIONS_PER_BATCH = 16
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|(?<=[。！？])")


class PictureEncoder:
    """Holds one loaded model of the SigLIP family."""

    def __init__(self, name: str) -> None:
        config, revision = read_config(name), revision_of(name)
        if config.model_type not in _MODEL_TYPES:
            raise ModelUnavailable(f"{name} is a model of the type {config.model_type}. Search needs a SigLIP model.")
        self._device = best_device()
        self._precision = fastest_precision(self._device)
        try:
            self._processor = transformers.AutoProcessor.from_pretrained(name, revision=revision)
            model = transformers.AutoModel.from_pretrained(
                name, config=config, revision=revision, dtype=self._precision
            )
        except (OSError, ValueError, ImportError) as error:
            raise load_failure(name, error) from error
        self._model = model.to(self._device).eval()
        self._caption_tokens: int = config.text_config.max_position_embeddings

    def embed_pictures(self, pictures: Sequence[Picture]) -> Vectors:
        """Returns a vector of length 1 for each RGB picture."""
        inputs = self._processor.image_processor(list(pictures), input_data_format="channels_last", return_tensors="pt")
        with torch.inference_mode():
            features = self._model.get_image_features(**inputs.to(self._device, self._precision))
            return _as_array(features.pooler_output)

    def embed_captions(self, captions: Sequence[str], check: Callable[[], None]) -> Vectors:
        """Returns a vector of length 1 for each caption. One that is too long is embedded in pieces, and averaged.

        `check` is called between batches, and raises to cancel.
        """
        pieces = [self._pieces_of(caption) for caption in captions]
        tokens = torch.tensor([piece for of_caption in pieces for piece in of_caption], device=self._device)
        parts = []
        with torch.inference_mode():
            for batch in tokens.split(_CAPTIONS_PER_BATCH):
                check()
                parts.append(self._model.get_text_features(input_ids=batch).pooler_output.float())
            by_caption = torch.nn.functional.normalize(torch.cat(parts), dim=1).split(list(map(len, pieces)))
            return _as_array(torch.stack([vectors.mean(0) for vectors in by_caption]))

    def _pieces_of(self, caption: str) -> list[list[int]]:
        """Returns a caption's tokens as the model was trained on them: in lower case, ended, and padded to one length.

        A long caption is cut between sentences where it can be.
        """
        tokenizer, room = self._processor.tokenizer, self._caption_tokens - 1

        def tokens_of(text: str) -> list[int]:
            tokens: list[int] = tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"]
            return tokens

        texts = [""]
        for sentence in filter(None, _SENTENCE_END.split(" ".join(replace_surrogates(caption).lower().split()))):
            joined = f"{texts[-1]} {sentence}".strip()
            if texts[-1] and len(tokens_of(joined)) > room:
                texts.append(sentence)
            else:
                texts[-1] = joined
        pieces = []
        for tokens in map(tokens_of, texts):
            count = max(-(-len(tokens) // room), 1)
            pieces += [tokens[len(tokens) * at // count : len(tokens) * (at + 1) // count] for at in range(count)]
        return [[*piece, tokenizer.eos_token_id, *[tokenizer.pad_token_id] * (room - len(piece))] for piece in pieces]


def _as_array(vectors: Any) -> Vectors:
    array: Vectors = torch.nn.functional.normalize(vectors.float(), dim=1).cpu().numpy()
    return array
