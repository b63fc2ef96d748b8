"""Runs an entailment (NLI) model, which says whether one sentence follows from another. The default judge uses it.

Importing this module loads torch, so only the worker process does.
"""

from collections.abc import Sequence
from typing import Any

import torch
import transformers

from cuelens.core.errors import CueLensError, first_line
from cuelens.core.workers.downloads import check_folder, revision_of
from cuelens.core.workers.networks import fastest_precision

_MAX_TOKENS = 512
_BATCH_SIZE = 8


class EntailmentModel:
    """Holds one loaded entailment model and its tokenizer."""

    def __init__(self, name: str, device: str) -> None:
        transformers.logging.set_verbosity_error()
        check_folder(name)
        options = {"trust_remote_code": False, "revision": revision_of(name)}
        try:
            config = transformers.AutoConfig.from_pretrained(name, **options)
            labels = {str(label).casefold(): int(index) for index, label in (config.id2label or {}).items()}
            self._entailed = [index for label, index in labels.items() if label.startswith("entail")]
            # A model with two labels has none for contradiction, whose probability is then 0.
            self._contradicted = [index for label, index in labels.items() if label.startswith("contradict")]
            if not self._entailed:
                raise CueLensError(f"{name} is not an entailment (NLI) model: none of its labels is “entailment”.")
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
            model = transformers.AutoModelForSequenceClassification.from_pretrained(
                name, dtype=fastest_precision(device) if device == "cpu" else torch.float32, **options
            )
        except (OSError, ValueError, ImportError) as error:
            raise CueLensError(
                f"{name} could not be loaded. Check the hub id or folder, and the connection. ({first_line(error)})"
            ) from error
        if config.model_type == "deberta-v2" and config.relative_attention:
            for layer in model.base_model.encoder.layer:
                layer.attention.self.register_forward_pre_hook(_only_distances_that_occur, with_kwargs=True)
        self.model: torch.nn.Module = model.to(device).eval()
        self._device = device

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[float, float]]:
        """Returns the probabilities of entailment and of contradiction, for each premise and hypothesis."""
        probabilities = []
        for start in range(0, len(pairs), _BATCH_SIZE):
            premises, hypotheses = zip(*pairs[start : start + _BATCH_SIZE], strict=True)
            inputs = self._tokenizer(
                list(premises),
                list(hypotheses),
                padding=True,
                truncation=True,
                max_length=min(self._tokenizer.model_max_length, _MAX_TOKENS),
                # A reply may spell out a separator such as "</s>", on which BART fails.
                split_special_tokens=True,
                return_tensors="pt",
            )
            with torch.inference_mode():
                rows = self.model(**inputs.to(self._device)).logits.float().softmax(-1).cpu()
            probabilities += [(float(row[self._entailed].sum()), float(row[self._contradicted].sum())) for row in rows]
        return probabilities


def _only_distances_that_occur(attention: Any, values: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Cuts DeBERTa's table of distances between tokens down to those in this text, which changes no result.

    Each layer projects the whole table anew, which for a short text is two thirds of all the work.
    """
    table = options["rel_embeddings"]
    middle = len(table) // 2
    reach = attention.pos_ebd_size = min(values[0].shape[1], middle)
    return values, options | {"rel_embeddings": table[middle - reach : middle + reach]}
