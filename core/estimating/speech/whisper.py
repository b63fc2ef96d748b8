"""Timed words from up to thirty seconds of speech."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
import transformers
from transformers.models.whisper.tokenization_whisper import LANGUAGES, TO_LANGUAGE_CODE

from ...errors import CueLensError
from ...inference import loading
from ...inference.message import Unavailable
from ...inference.setup import Model
from .passages import quietest
from .sound import RATE, Floats, at_level
from .words import Word, loop_start, spoken, words_of

_EXPECTED = ("en", "zh")
_SIMPLIFIED = "以下是普通话的句子。"  # left to itself, it mixes the two scripts and writes no punctuation
_TOKENS_PER_SECOND = 14


def language_code(language: str) -> str:
    name = language.strip().lower()
    code: str = TO_LANGUAGE_CODE.get(name, name.replace("_", "-").partition("-")[0])
    if code not in LANGUAGES:
        raise CueLensError(f'Whisper knows no language "{language}". Give a code or a name, such as en or Mandarin.')
    return code


class Whisper:
    def __init__(self, name: str, device: str) -> None:
        self._name = name
        config = loading.read_config(Model(name))
        if config.model_type != "whisper":
            raise Unavailable(f"{name} is a {config.model_type} model, not Whisper.")
        dtype = torch.float16 if device.startswith("cuda") else torch.float32
        try:
            self._processor = transformers.WhisperProcessor.from_pretrained(name)
            network = transformers.WhisperForConditionalGeneration.from_pretrained(name, dtype=dtype)
            self._network = network.to(device).eval().requires_grad_(False)
        except Exception as error:  # safetensors has errors of its own
            raise loading.failed(name, error) from error
        settings = network.generation_config
        known = getattr(settings, "lang_to_id", {}) if getattr(settings, "is_multilingual", False) else {}
        self._languages: dict[str, int] = {token.strip("<|>"): number for token, number in known.items()}
        if not getattr(settings, "alignment_heads", None):
            upper = range(config.decoder_layers // 2, config.decoder_layers)
            settings.alignment_heads = [[n, head] for n in upper for head in range(config.decoder_attention_heads)]
        self._check: Callable[[], None] = lambda: None
        loading.before_each_layer(network, lambda *_: self._check())

    def transcribe(
        self, samples: Floats, language: str | None, heard: Counter[str], check: Callable[[], None]
    ) -> list[Word]:
        """`heard` counts the recording's seconds in each language so far, and is added to."""
        if language and language not in (self._languages or ["en"]):
            raise Unavailable(f"{self._name} does not know {LANGUAGES[language].title()}. Choose another Whisper.")
        self._check = check
        features = self._processor.feature_extractor(
            at_level(samples, -23), sampling_rate=RATE, return_tensors="pt", return_attention_mask=True
        ).to(self._network.device)
        # Timing the words switches the whole network to slow attention, which only the decoder needs.
        self._network.set_attn_implementation("sdpa")
        encoded = self._network.get_encoder()(features.input_features.to(self._network.dtype))
        language = language or self._language_of(encoded, heard)
        heard[language] += round(len(samples) / RATE)
        tokens, ends = self._decode(encoded, features.attention_mask, language, len(samples) / RATE)
        loop = loop_start(tokens)
        if loop is not None and len(samples) > 6 * RATE:
            cut = quietest(samples, (0.3, 0.7))
            before, after = (
                self.transcribe(half, language, Counter(), check) for half in (samples[:cut], samples[cut:])
            )
            return before + [Word(word.start + cut / RATE, word.end + cut / RATE, word.text) for word in after]
        words = spoken(words_of(tokens[:loop], ends[:loop], self._processor.tokenizer.decode))
        return [word._replace(text=" " + word.text) for word in words[:1]] + words[1:]

    def _language_of(self, encoded: Any, heard: Counter[str]) -> str:
        """A word or two could be almost any language, so the likely ones, and those heard so far, are favoured."""
        if not self._languages:
            return "en"
        start = torch.tensor([[self._network.generation_config.decoder_start_token_id]], device=self._network.device)
        scores = self._network(encoder_outputs=encoded, decoder_input_ids=start, use_cache=False).logits[0, 0]
        chances = scores[list(self._languages.values())].float().softmax(0).tolist()
        weighed = zip(self._languages, chances, strict=True)
        return max(weighed, key=lambda one: one[1] * (1 + 20 * (one[0] in _EXPECTED) + min(heard[one[0]], 60)))[0]

    def _decode(self, encoded: Any, mask: Any, language: str, seconds: float) -> tuple[list[int], list[float]]:
        """The text's tokens, and when each ends."""
        tokenizer = self._processor.tokenizer
        options: dict[str, Any] = {"language": language, "task": "transcribe"} if self._languages else {}
        if language == "zh":
            options["prompt_ids"] = tokenizer.get_prompt_ids(_SIMPLIFIED, "pt").to(self._network.device)
        output = self._network.generate(
            encoder_outputs=encoded,
            attention_mask=mask,
            max_new_tokens=16 + round(seconds * _TOKENS_PER_SECOND),
            num_beams=1,
            return_timestamps=False,
            return_token_timestamps=True,
            return_dict_in_generate=True,
            force_unique_generate_call=True,
            **options,
        )
        tokens, ends = output["sequences"][0].tolist(), output["token_timestamps"][0].tolist()
        first = tokens.index(self._network.generation_config.no_timestamps_token_id)
        kept = [n for n in range(first, len(tokens)) if tokens[n] < tokenizer.eos_token_id]
        return [tokens[n] for n in kept], [ends[n] for n in kept]
