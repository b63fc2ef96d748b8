"""A transformers model that writes answers. Importing this loads torch, so only the worker does."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from cuelens.core.errors import CueLensError
from cuelens.core.inference.message import SOUND_RATE, Completion, Message, OptionProbabilities, letter_of
from cuelens.core.inference.model import Model
from cuelens.core.records import Finish
from cuelens.core.workers.errors import MissingInput
from cuelens.core.workers.networks import best_device

from . import loading
from .feature_cache import FeatureCache
from .sound_limit import SoundLimitFinder
from .thinking import CLOSE, ReplyDecoder, split_reply

_ASKS_FOR_THE_LETTER = "Answer:"
_SHORTEST_LOOP, _LONGEST_PERIOD, _REPEATS = 128, 64, 6  # in tokens, tokens and times
_TILING = ("do_image_splitting", "crop_to_patches")


class _Generated(NamedTuple):
    tokens: list[int]
    prompt_tokens: int
    limit: int  # the most tokens that it was let write


class ReplyGenerator:
    def __init__(self, model: Model, config: Any) -> None:
        self._name = model.name
        self.model, self._processor = loading.load(model, config, best_device())
        self._tokenizer = getattr(self._processor, "tokenizer", self._processor)
        self._decoder = ReplyDecoder(self._tokenizer)
        self._details = loading.details_of(model, self.model)
        self._images, self._videos = (
            getattr(self._processor, f"{kind}_processor", None) for kind in ("image", "video")
        )
        takes_sound = any(hasattr(self._processor, part) for part in ("feature_extractor", "audio_processor"))
        # A family's processor takes sound even for those of its models that have no audio encoder.
        hears = takes_sound and getattr(config, "audio_config", True) is not None
        self.abilities = {"sees": bool(self._images or self._videos), "hears": hears}
        self._hearing = SoundLimitFinder(self._digest_sound_inputs)
        # A frame is one picture. Cutting each into tiles would take up to 17 times as long. Some processors read
        # the attribute, and others override it with a default of their own unless they are given the argument.
        self._no_tiles = {switch: False for switch in _TILING if hasattr(self._images, switch)}
        for switch in self._no_tiles:
            setattr(self._images, switch, False)
        self._seen = FeatureCache()
        self._seen.remember(self._images, "preprocess")
        for kind in ("image", "video"):
            self._seen.remember(self.model.base_model, f"get_{kind}_features")

    def answer(self, message: Message, key: str, on_text: Callable[[str], None]) -> Completion:
        """Greedy decoding, so that asking again gives the same reply. `key` names the pictures."""
        if self._is_video(message) and not self._videos:
            raise CueLensError(f"{self._name} takes pictures, but no video.")
        sound_seconds = None if message.sound is None else self._seconds_heard(message.sound)
        text = self._text(message)
        streamer = transformers.TextStreamer(self._decoder, skip_prompt=True)
        streamer.on_finalized_text = lambda piece, stream_end=False: on_text(piece)
        watcher = _Letters(self._tokenizer, message.letters)
        tokens, prompt_tokens, limit = self._generate(text, message, key, watcher, message.new_tokens, streamer)
        closing, reply = self._decoder.closing_for(text), self._decoder.decode(tokens)
        starts_thinking = bool(closing) or CLOSE in reply
        thinking, response = split_reply(reply, starts_thinking)
        is_cut = len(tokens) >= limit and tokens[-1] not in self.model.generation_config.eos_token_id
        if self._continues_text:
            response, line_ended, _ = response.partition("\n")
            is_cut = is_cut and not line_ended
        odds = []
        for count, (token, chances) in enumerate(zip(tokens, watcher.steps, strict=False), 1):
            if letter_of(self._tokenizer.decode([token])) in chances:
                so_far = split_reply(self._decoder.decode(tokens[:count]), starts_thinking).answer
                if so_far:
                    odds.append(OptionProbabilities(len(so_far), chances))
        if message.letters and not odds and not self.model.config.is_encoder_decoder:
            lead = text + closing + (" " if text.endswith(":") else "") + _ASKS_FOR_THE_LETTER
            self._generate(lead, message, key, watcher, 1, None)
            odds = [OptionProbabilities(None, watcher.steps[-1])]
        return Completion(
            response,
            self._details,
            odds,
            finish=Finish.LENGTH if is_cut else Finish.STOP,
            thinking=thinking,
            prompt_tokens=prompt_tokens,
            token_limit=limit if limit < message.new_tokens else None,
            sound_seconds=sound_seconds,
        )

    @property
    def _continues_text(self) -> bool:
        """A model that was not tuned to chat has no end to its turn, so its answer is the line that it writes."""
        return not (self._processor.chat_template or self.model.config.is_encoder_decoder)

    def _is_video(self, message: Message) -> bool:
        return bool(message.pictures) and (message.video is not None or not self._images)

    def _seconds_heard(self, sound: NDArray[np.int16]) -> float:
        """Refuses a sound of which the model would hear only the start."""
        seconds = len(sound) / SOUND_RATE
        if (limit := self._hearing.limit_below(len(sound))) is not None:
            raise MissingInput(
                f"{self._name} hears at most {limit} s of sound, and this is {seconds:.1f} s. "
                "Ask on a shorter interval, or without sound."
            )
        return round(seconds, 1)

    def _digest_sound_inputs(self, sound: NDArray[np.int16]) -> str:
        transformers.set_seed(0)  # some processors add noise
        message, digest = Message("", sound=sound), hashlib.sha256()
        for value in self._inputs(self._text(message), message).values():
            if isinstance(value, torch.Tensor):
                digest.update(value.float().numpy().tobytes())
        return digest.hexdigest()

    def _text(self, message: Message) -> str:
        if not self._processor.chat_template:
            media = [getattr(self._processor, "image_token", "")] * len(message.pictures)
            ending = "" if self.model.config.is_encoder_decoder else f"\n{_ASKS_FOR_THE_LETTER}"
            return "".join(map(str, media)) + message.prompt + ending
        kinds = ["video"] if self._is_video(message) else ["image"] * len(message.pictures)
        if message.sound is not None:
            kinds.append("audio")
        parts = [*({"type": kind} for kind in kinds), {"type": "text", "text": message.prompt}]
        content = message.prompt if self._processor is self._tokenizer else parts
        switch = {} if message.thinking is None else {"enable_thinking": message.thinking}
        chat = [{"role": "user", "content": content}]
        return str(self._processor.apply_chat_template(chat, add_generation_prompt=True, tokenize=False, **switch))

    def _inputs(self, text: str, message: Message) -> Any:
        pictures = [torch.from_numpy(picture).permute(2, 0, 1) for picture in message.pictures]
        media: dict[str, Any] = {}
        if self._is_video(message):
            media = _as_video(pictures, message.video, getattr(self._videos, "temporal_patch_size", 1))
        elif pictures:
            media = {"images": [pictures], **self._no_tiles}
        if message.sound is not None:
            media |= {"audio": [message.sound.astype("float32") / 32768], "sampling_rate": SOUND_RATE}
        has_start = bool(self._tokenizer.bos_token) and text.startswith(self._tokenizer.bos_token)
        return self._processor(text=[text], **media, add_special_tokens=not has_start, return_tensors="pt")

    def _generate(
        self, text: str, message: Message, key: str, watcher: "_Letters", most: int, streamer: Any
    ) -> _Generated:
        self._seen.turn_to(key and f"{key} {message.video}")  # some processors draw the times on the frames
        inputs = {name: self._placed(value) for name, value in self._inputs(text, message).items()}
        length = inputs["input_ids"].shape[1]
        room = getattr(self.model.config.get_text_config(), "max_position_embeddings", None)
        if room and length >= room:
            raise CueLensError(
                f"That is {length:,} tokens, and {self._name} takes {room:,}. Use fewer frames or words."
            )
        start = 1 if self.model.config.is_encoder_decoder else length
        limit = min(most, room - start) if room else most

        def should_stop(tokens: Any, *_: Any, **__: Any) -> Any:
            written = tokens[0, start:].tolist()
            ended_line = self._continues_text and "\n" in self._decoder.decode(written).lstrip()
            return torch.tensor([ended_line or _is_looping(written)], device=tokens.device)

        with torch.inference_mode():
            tokens = self.model.generate(
                **inputs,
                max_new_tokens=limit,
                do_sample=False,
                num_beams=1,
                streamer=streamer,
                logits_processor=[watcher],
                stopping_criteria=[should_stop],
            )
        written = tokens[0, start:].tolist()
        return _Generated(written, length, len(written) if _is_looping(written) else limit)

    def _placed(self, value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return value
        return value.to(self.model.device, self.model.dtype if value.is_floating_point() else None)


def _is_looping(tokens: Sequence[int]) -> bool:
    """Whether they end in one run of tokens said over and over, which greedy decoding would go on with."""
    for period in range(1, _LONGEST_PERIOD + 1):
        length = max(_SHORTEST_LOOP, _REPEATS * period)
        if len(tokens) >= length and tokens[-length:-period] == tokens[period - length :]:
            return True
    return False


def _as_video(pictures: list[Any], timing: Mapping[str, Any] | None, frames_per_patch: int) -> dict[str, Any]:
    """The processor's arguments for pictures that are one video. Each family reads the times from another place."""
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


class _Letters:
    """Notes each letter's probability at each step of decoding, and changes nothing."""

    def __init__(self, tokenizer: Any, letters: Sequence[str]) -> None:
        self.steps: list[dict[str, float]] = []
        self._tokens = {letter: set[int]() for letter in letters}
        for letter, found in self._tokens.items():
            for form in (letter, f" {letter}", f"({letter}", f"{letter}.", f"{letter})"):
                tokens = tokenizer.encode(form, add_special_tokens=False)
                found.update(token for token in tokens if letter_of(tokenizer.decode([token])) == letter)

    def __call__(self, _tokens: Any, scores: Any) -> Any:
        if self._tokens:
            chances = scores[0].float().softmax(-1).cpu()
            self.steps.append({letter: float(chances[list(found)].sum()) for letter, found in self._tokens.items()})
        return scores
