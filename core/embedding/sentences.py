"""Runs a sentence-embedding model. Importing this module loads torch, so only the worker process does."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
import transformers

from cuelens.core.text import replace_surrogates
from cuelens.core.workers.downloads import load_failure, revision_of
from cuelens.core.workers.networks import best_device, read_config

from .vectors import Vectors

_MAX_TOKENS = 128  # the models were trained on no more
_BATCH_SIZE = 64


class SentenceEncoder:
    """Holds one loaded model of the sentence-transformers kind, whose embedding is the mean of its tokens' vectors."""

    def __init__(self, name: str) -> None:
        config, revision = read_config(name), revision_of(name)
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=revision)
            # Always float32: with less precision, a sentence's vector depends more on the others in its batch.
            model = transformers.AutoModel.from_pretrained(name, config=config, revision=revision, dtype=torch.float32)
        except (OSError, ValueError, ImportError) as error:
            raise load_failure(name, error) from error
        self._device = best_device()
        self._model = model.to(self._device).eval()

    def embed(self, sentences: Sequence[str], check: Callable[[], None]) -> Vectors:
        """Returns a vector of length 1 for each sentence. `check` is called between batches, and raises to cancel."""
        parts = []
        for start in range(0, len(sentences), _BATCH_SIZE):
            check()
            batch = [replace_surrogates(sentence) for sentence in sentences[start : start + _BATCH_SIZE]]
            inputs = self._tokenizer(batch, padding=True, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt")
            inputs = inputs.to(self._device)
            with torch.inference_mode():
                tokens = self._model(**inputs).last_hidden_state
                sums = (tokens * inputs["attention_mask"].unsqueeze(-1)).sum(1)
                parts.append(torch.nn.functional.normalize(sums, dim=1).cpu().numpy())
        return np.concatenate(parts)
