"""Transcribes up to thirty seconds of speech with Whisper, into words with their times."""

import itertools
import math
from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
import transformers
from transformers.models.whisper.tokenization_whisper import LANGUAGES, TO_LANGUAGE_CODE

from cuelens.core.errors import CueLensError
from cuelens.core.workers.downloads import load_failure, revision_of
from cuelens.core.workers.errors import ModelUnavailable
from cuelens.core.workers.networks import before_each_layer, read_config

from .passages import quietest_sample
from .waveform import RATE, Floats, normalise_loudness
from .words import SIMPLIFIED_CHINESE_PROMPT, TimedWord, loop_start, spoken_words, words_from_tokens

_LIKELY_LANGUAGES = ("en", "zh")
_MIN_TOKENS, _TOKENS_PER_SECOND = 32, 14  # the longest passage then just fits the decoder
_MIN_SPLIT_LENGTH = 8 * RATE  # a loop hides what follows it, so such a passage is tried again in halves
_USUAL_TOKENS_PER_SECOND = 4
_ENCODER_SHARE = 0.3  # of the work on a passage
_NO_SPEECH, _FEW_TOKENS = 0.5, 8


def language_code(language: str) -> str:
    """Returns Whisper's code for a language that is given by a code or a name."""
    name = language.strip().lower()
    code: str = TO_LANGUAGE_CODE.get(name, name.replace("_", "-").partition("-")[0])
    if code not in LANGUAGES:
        raise CueLensError(f'Whisper knows no language "{language}". Give a code or a name, such as en or Mandarin.')
    return code


class Whisper:
    """Holds one Whisper model, which `name` gives as a hub id or a folder."""

    def __init__(self, name: str, device: str) -> None:
        self._name = name
        config = read_config(name)
        if config.model_type != "whisper":
            raise ModelUnavailable(f"{name} is a {config.model_type} model, not Whisper.")
        dtype = torch.float16 if device.startswith("cuda") else torch.float32
        revision = revision_of(name)
        try:
            self._processor = transformers.WhisperProcessor.from_pretrained(name, revision=revision)
            network = transformers.WhisperForConditionalGeneration.from_pretrained(name, revision=revision, dtype=dtype)
            self._network = network.to(device).eval().requires_grad_(False)
        except Exception as error:  # safetensors has errors of its own
            raise load_failure(name, error) from error
        settings = network.generation_config
        language_tokens = getattr(settings, "lang_to_id", {}) if getattr(settings, "is_multilingual", False) else {}
        self._languages: dict[str, int] = {token.strip("<|>"): number for token, number in language_tokens.items()}
        # The token before this one says that there is no speech.
        self._no_timestamps: int = getattr(settings, "no_timestamps_token_id", 0)
        if not self._no_timestamps:
            raise ModelUnavailable(
                f"{name} lacks Whisper's generation_config.json. Copy it from the model it was made from."
            )
        if not getattr(settings, "alignment_heads", None):
            upper = range(config.decoder_layers // 2, config.decoder_layers)
            settings.alignment_heads = [[n, head] for n in upper for head in range(config.decoder_attention_heads)]
        self._layers = config.encoder_layers, config.decoder_layers
        self._on_layer: Callable[[], None] = lambda: None
        before_each_layer(network, lambda *_: self._on_layer())

    def transcribe(
        self, samples: Floats, language: str | None, seconds_by_language: Counter[str], report: Callable[[float], None]
    ) -> list[TimedWord]:
        """Returns the words that are spoken in the samples. Without a `language`, it is detected.

        `seconds_by_language` counts what the recording has had so far, and is added to. `report` is called very often
        with a guess at the share that is done, and may raise to stop the work.
        """
        layers_run = itertools.count()
        self._on_layer = lambda: report(self._share_after(next(layers_run), len(samples) / RATE))
        return self._transcribe(samples, language, seconds_by_language)

    def _share_after(self, layers_run: int, seconds: float) -> float:
        """The number of tokens is not known beforehand, so the share nears 1 ever more slowly."""
        encoder_layers, decoder_layers = self._layers
        tokens = max(layers_run - encoder_layers, 0) / decoder_layers
        decoded = math.tanh(tokens / (1 + seconds * _USUAL_TOKENS_PER_SECOND))
        return float(_ENCODER_SHARE * min(layers_run / encoder_layers, 1) + (1 - _ENCODER_SHARE) * decoded)

    def _transcribe(self, samples: Floats, language: str | None, seconds_by_language: Counter[str]) -> list[TimedWord]:
        if language and language not in (self._languages or ["en"]):
            raise ModelUnavailable(f"{self._name} does not know {LANGUAGES[language].title()}. Choose another Whisper.")
        features = self._processor.feature_extractor(
            normalise_loudness(samples, -23), sampling_rate=RATE, return_tensors="pt", return_attention_mask=True
        ).to(self._network.device)
        # Timing the words switches the whole network to slow attention, which only the decoder needs.
        self._network.set_attn_implementation("sdpa")
        encoded = self._network.get_encoder()(features.input_features.to(self._network.dtype))
        start = torch.tensor([[self._network.generation_config.decoder_start_token_id]], device=self._network.device)
        first_logits = self._network(encoder_outputs=encoded, decoder_input_ids=start, use_cache=False).logits[0, 0]
        probabilities = first_logits.float().softmax(0).tolist()
        language = language or self._detect_language(probabilities, seconds_by_language)
        tokens, end_times = self._decode(encoded, features.attention_mask, language, len(samples) / RATE)
        loop = loop_start(tokens)
        if loop is not None and len(samples) > _MIN_SPLIT_LENGTH:
            cut = quietest_sample(samples, (0.3, 0.7))
            before = self._transcribe(samples[:cut], language, seconds_by_language)
            after = self._transcribe(samples[cut:], language, seconds_by_language)
            return before + [TimedWord(word.start + cut / RATE, word.end + cut / RATE, word.text) for word in after]
        tokens, end_times = tokens[:loop], end_times[:loop]
        # Whisper can doubt a long passage that is speech, but what it then makes up is short.
        if probabilities[self._no_timestamps - 1] > _NO_SPEECH and len(set(tokens)) <= _FEW_TOKENS:
            return []
        seconds_by_language[language] += round(len(samples) / RATE)
        words = spoken_words(words_from_tokens(tokens, end_times, self._processor.tokenizer.decode))
        return [word._replace(text=" " + word.text) for word in words[:1]] + words[1:]

    def _detect_language(self, probabilities: list[float], seconds_by_language: Counter[str]) -> str:
        """Returns the likeliest language, given the probabilities of the first token.

        A word or two could be almost any language, so common ones, and those heard so far, are favoured.
        """

        def weight(code: str) -> float:
            prior = 11 if code in _LIKELY_LANGUAGES else 1
            return probabilities[self._languages[code]] * (prior + min(seconds_by_language[code], 30))

        return max(self._languages, key=weight, default="en")

    def _decode(self, encoded: Any, mask: Any, language: str, seconds: float) -> tuple[list[int], list[float]]:
        """Returns the text's tokens, and the time at which each ends."""
        tokenizer = self._processor.tokenizer
        options: dict[str, Any] = {"language": language, "task": "transcribe"} if self._languages else {}
        if language == "zh":
            options["prompt_ids"] = tokenizer.get_prompt_ids(SIMPLIFIED_CHINESE_PROMPT, "pt").to(self._network.device)

        def loops(tokens: Any, *_: Any, **__: Any) -> Any:
            return torch.tensor([loop_start(tokens[0].tolist()) is not None], device=tokens.device)

        output = self._network.generate(
            encoder_outputs=encoded,
            attention_mask=mask,
            max_new_tokens=_MIN_TOKENS + round(seconds * _TOKENS_PER_SECOND),
            stopping_criteria=transformers.StoppingCriteriaList([loops]),
            num_beams=1,
            return_timestamps=False,
            return_token_timestamps=True,
            return_dict_in_generate=True,
            force_unique_generate_call=True,
            **options,
        )
        tokens, end_times = output["sequences"][0].tolist(), output["token_timestamps"][0].tolist()
        text_positions = [
            n for n in range(tokens.index(self._no_timestamps), len(tokens)) if tokens[n] < tokenizer.eos_token_id
        ]
        return [tokens[n] for n in text_positions], [end_times[n] for n in text_positions]
