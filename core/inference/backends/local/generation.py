"""Has a transformers model write the reply to a message: builds its inputs, decodes, and notes option probabilities.

Importing this module loads torch, so only the worker process does.
"""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from cuelens.core.errors import CueLensError
from cuelens.core.inference.backends.base import Abilities
from cuelens.core.inference.message import SOUND_RATE, Completion, Message, OptionProbabilities, letter_of
from cuelens.core.inference.model import Model
from cuelens.core.records import Finish
from cuelens.core.workers.errors import MissingInput
from cuelens.core.workers.networks import best_device

from . import loading
from .feature_cache import FeatureCache
from .sound_limit import SoundLimitFinder
from .thinking import CLOSE, ReplyDecoder, split_reply

_ANSWER_CUE = "Answer:"
# A reply is in a loop if it ends in at least this many tokens, made of a short stretch repeated this many times.
_SHORTEST_LOOP, _LONGEST_PERIOD, _REPEATS = 128, 64, 6
_TILING_SWITCHES = ("do_image_splitting", "crop_to_patches")


class _Generated(NamedTuple):
    tokens: list[int]
    prompt_tokens: int
    limit: int  # the most tokens that the model was allowed to write


class ReplyGenerator:
    """Holds one loaded model with its processor, and what has been worked out from recent pictures."""

    def __init__(self, model: Model, config: Any) -> None:
        self._name = model.name
        self.model, self._processor = loading.load(model, config, best_device())
        self._tokenizer = getattr(self._processor, "tokenizer", self._processor)
        self._decoder = ReplyDecoder(self._tokenizer)
        self._details = loading.details_of(model, self.model)
        self._image_processor = getattr(self._processor, "image_processor", None)
        self._video_processor = getattr(self._processor, "video_processor", None)
        takes_sound = any(hasattr(self._processor, part) for part in ("feature_extractor", "audio_processor"))
        self.abilities = Abilities(
            sees=bool(self._image_processor or self._video_processor),
            # A family's processor takes sound even for those of its models that have no audio encoder.
            hears=takes_sound and getattr(config, "audio_config", True) is not None,
            takes_video=bool(self._video_processor),
        )
        self._sound_limit = SoundLimitFinder(self._digest_sound_inputs)
        # A frame is one picture. Cutting each into tiles would take up to 17 times as long. Some processors read
        # the attribute, and others override it with a default of their own unless they are given the argument.
        self._no_tiles = {switch: False for switch in _TILING_SWITCHES if hasattr(self._image_processor, switch)}
        for switch in self._no_tiles:
            setattr(self._image_processor, switch, False)
        self._feature_cache = FeatureCache()
        self._feature_cache.cache_method(self._image_processor, "preprocess")
        self._feature_cache.cache_method(self.model.base_model, "get_image_features")
        self._feature_cache.cache_method(self.model.base_model, "get_video_features")

    def answer(self, message: Message, pictures_key: str, on_text: Callable[[str], None]) -> Completion:
        """Returns the reply, and passes its pieces to `on_text` as they are written.

        Decoding is greedy, so asking again gives the same reply. `pictures_key` is a digest of the message's pictures.
        """
        if self._is_video(message) and not self._video_processor:
            raise CueLensError(f"{self._name} takes pictures, but no video.")
        sound_seconds = None if message.sound is None else self._seconds_heard(message.sound)
        prompt = self._full_prompt(message)
        streamer = transformers.TextStreamer(self._decoder, skip_prompt=True)
        streamer.on_finalized_text = lambda piece, stream_end=False: on_text(piece)
        recorder = _LetterRecorder(self._tokenizer, message.letters)
        generated = self._generate(prompt, message, pictures_key, recorder, message.new_tokens, streamer)
        tokens = generated.tokens

        closing_mark, reply = self._decoder.closing_for(prompt), self._decoder.decode(tokens)
        starts_thinking = bool(closing_mark) or CLOSE in reply
        thinking, response = split_reply(reply, starts_thinking)
        is_cut = len(tokens) >= generated.limit and tokens[-1] not in self.model.generation_config.eos_token_id
        if self._only_continues_text:
            response, line_ended, _ = response.partition("\n")
            is_cut = is_cut and not line_ended

        probabilities = self._probabilities_in(tokens, recorder, starts_thinking)
        if message.letters and not probabilities and not self.model.config.is_encoder_decoder:
            # The reply has no letter, so the model is prompted for one.
            cued_prompt = prompt + closing_mark + (" " if prompt.endswith(":") else "") + _ANSWER_CUE
            self._generate(cued_prompt, message, pictures_key, recorder, 1, None)
            probabilities = [OptionProbabilities(None, recorder.steps[-1])]
        return Completion(
            response,
            self._details,
            probabilities,
            finish=Finish.LENGTH if is_cut else Finish.STOP,
            thinking=thinking,
            prompt_tokens=generated.prompt_tokens,
            token_limit=generated.limit if generated.limit < message.new_tokens else None,
            sound_seconds=sound_seconds,
        )

    def _probabilities_in(
        self, tokens: list[int], recorder: "_LetterRecorder", starts_thinking: bool
    ) -> list[OptionProbabilities]:
        """Returns the letters' probabilities at each place where the reply has a letter outside its thinking."""
        places = []
        for count, (token, letters) in enumerate(zip(tokens, recorder.steps, strict=False), 1):
            if letter_of(self._tokenizer.decode([token])) in letters:
                answer_so_far = split_reply(self._decoder.decode(tokens[:count]), starts_thinking).answer
                if answer_so_far:
                    places.append(OptionProbabilities(len(answer_so_far), letters))
        return places

    @property
    def _only_continues_text(self) -> bool:
        """Whether the model was not tuned to chat. Its turn then has no end, so its answer is its first line."""
        return not (self._processor.chat_template or self.model.config.is_encoder_decoder)

    def _is_video(self, message: Message) -> bool:
        return bool(message.pictures) and (message.video is not None or not self._image_processor)

    def _seconds_heard(self, sound: NDArray[np.int16]) -> float:
        """Returns the sound's length. Raises MissingInput if the model would hear only its start."""
        seconds = len(sound) / SOUND_RATE
        if (limit := self._sound_limit.limit_below(len(sound))) is not None:
            raise MissingInput(
                f"{self._name} hears at most {limit} s of sound, and this is {seconds:.1f} s. "
                "Ask on a shorter interval, or without sound."
            )
        return round(seconds, 1)

    def _digest_sound_inputs(self, sound: NDArray[np.int16]) -> str:
        transformers.set_seed(0)  # some processors add noise
        message, digest = Message("", sound=sound), hashlib.sha256()
        for value in self._inputs(self._full_prompt(message), message).values():
            if isinstance(value, torch.Tensor):
                digest.update(value.float().numpy().tobytes())
        return digest.hexdigest()

    def _full_prompt(self, message: Message) -> str:
        """Returns the prompt in the model's chat template, with placeholders for the pictures and the sound."""
        if not self._processor.chat_template:
            placeholders = str(getattr(self._processor, "image_token", "")) * len(message.pictures)
            ending = "" if self.model.config.is_encoder_decoder else f"\n{_ANSWER_CUE}"
            return placeholders + message.prompt + ending
        kinds = ["video"] if self._is_video(message) else ["image"] * len(message.pictures)
        if message.sound is not None:
            kinds.append("audio")
        parts = [*({"type": kind} for kind in kinds), {"type": "text", "text": message.prompt}]
        content = message.prompt if self._processor is self._tokenizer else parts
        switch = {} if message.thinking is None else {"enable_thinking": message.thinking}
        chat = [{"role": "user", "content": content}]
        return str(self._processor.apply_chat_template(chat, add_generation_prompt=True, tokenize=False, **switch))

    def _inputs(self, prompt: str, message: Message) -> Any:
        """Returns the tensors that the processor makes of a full prompt and the message's pictures and sound."""
        pictures = [torch.from_numpy(picture).permute(2, 0, 1) for picture in message.pictures]
        media: dict[str, Any] = {}
        if self._is_video(message):
            media = _video_arguments(pictures, message.video, getattr(self._video_processor, "temporal_patch_size", 1))
        elif pictures:
            media = {"images": [pictures], **self._no_tiles}
        if message.sound is not None:
            media |= {"audio": [message.sound.astype("float32") / 32768], "sampling_rate": SOUND_RATE}
        has_start_token = bool(self._tokenizer.bos_token) and prompt.startswith(self._tokenizer.bos_token)
        return self._processor(text=[prompt], **media, add_special_tokens=not has_start_token, return_tensors="pt")

    def _generate(
        self,
        prompt: str,
        message: Message,
        pictures_key: str,
        recorder: "_LetterRecorder",
        max_tokens: int,
        streamer: Any,
    ) -> _Generated:
        # Some processors draw the times on the frames, so the times are part of the key.
        self._feature_cache.start_pass(pictures_key and f"{pictures_key} {message.video}")
        inputs = {name: self._on_device(value) for name, value in self._inputs(prompt, message).items()}
        prompt_tokens = inputs["input_ids"].shape[1]
        context = getattr(self.model.config.get_text_config(), "max_position_embeddings", None)
        if context and prompt_tokens >= context:
            raise CueLensError(
                f"That is {prompt_tokens:,} tokens, and {self._name} takes {context:,}. Use fewer frames or words."
            )
        reply_start = 1 if self.model.config.is_encoder_decoder else prompt_tokens
        limit = min(max_tokens, context - reply_start) if context else max_tokens

        def should_stop(tokens: Any, *_: Any, **__: Any) -> Any:
            written = tokens[0, reply_start:].tolist()
            ended_line = self._only_continues_text and "\n" in self._decoder.decode(written).lstrip()
            return torch.tensor([ended_line or _is_looping(written)], device=tokens.device)

        with torch.inference_mode():
            tokens = self.model.generate(
                **inputs,
                max_new_tokens=limit,
                do_sample=False,
                num_beams=1,
                streamer=streamer,
                logits_processor=[recorder],
                stopping_criteria=[should_stop],
            )
        written = tokens[0, reply_start:].tolist()
        return _Generated(written, prompt_tokens, len(written) if _is_looping(written) else limit)

    def _on_device(self, value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return value
        return value.to(self.model.device, self.model.dtype if value.is_floating_point() else None)


def _is_looping(tokens: Sequence[int]) -> bool:
    """Returns whether the tokens end in one stretch said over and over, which greedy decoding would go on with."""
    for period in range(1, _LONGEST_PERIOD + 1):
        length = max(_SHORTEST_LOOP, _REPEATS * period)
        if len(tokens) >= length and tokens[-length:-period] == tokens[period - length :]:
            return True
    return False


def _video_arguments(pictures: list[Any], timing: Mapping[str, Any] | None, frames_per_patch: int) -> dict[str, Any]:
    """Returns the processor's arguments for pictures that are one video. Each family reads the times elsewhere."""
    # The times must rise, even where the frames are reversed or shuffled.
    frames = sorted(timing["frames"]) if timing else list(range(len(pictures)))
    rate = timing["rate"] if timing else 1
    step = (frames[-1] - frames[0]) / (len(frames) - 1) if frames[-1] > frames[0] else rate
    duration = (timing or {}).get("duration") or (frames[-1] + step / 2) / rate
    if len(pictures) == 1:  # a model that takes frames in pairs gets a still as two equal frames
        pictures, frames = pictures * frames_per_patch, frames * frames_per_patch
    # Qwen2.5-VL takes the spacing to be the total over the number given, as if the frames covered the whole video.
    total = round(len(frames) * step)
    metadata = transformers.video_utils.VideoMetadata(total, fps=rate, duration=duration, frames_indices=frames)
    return {
        "videos": [torch.stack(pictures)],
        "video_metadata": [metadata],
        "do_sample_frames": False,
        "fps": rate / step,  # the Omni models read this and not the metadata
    }


class _LetterRecorder:
    """A logits processor that changes nothing, and notes each letter's probability at each step of decoding."""

    def __init__(self, tokenizer: Any, letters: Sequence[str]) -> None:
        self.steps: list[dict[str, float]] = []
        self._tokens_by_letter = {letter: list(_tokens_spelling(tokenizer, letter)) for letter in letters}

    def __call__(self, _tokens: Any, scores: Any) -> Any:
        if self._tokens_by_letter:
            probabilities = scores[0].float().softmax(-1).cpu()
            self.steps.append(
                {letter: float(probabilities[tokens].sum()) for letter, tokens in self._tokens_by_letter.items()}
            )
        return scores


def _tokens_spelling(tokenizer: Any, letter: str) -> set[int]:
    """Returns the tokens with which a model may write an option's letter, such as "B", " B" and "(B"."""
    return {
        token
        for form in (letter, f" {letter}", f"({letter}", f"{letter}.", f"{letter})")
        for token in tokenizer.encode(form, add_special_tokens=False)
        if letter_of(tokenizer.decode([token])) == letter
    }
