"""A transformers model that writes answers. Importing this loads torch, so only the worker does."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
import transformers

from ..errors import CueLensError
from . import loading
from .message import SOUND_RATE, Message, Odds, Result, letter_of
from .seen import Seen
from .setup import Model

_ASKS_FOR_THE_LETTER = "Answer:"


class Backend:
    def __init__(self, model: Model, config: Any) -> None:
        self._name = model.name
        self.model, self._processor = loading.load(model, config, loading.best_device())
        self._tokenizer = getattr(self._processor, "tokenizer", self._processor)
        self._details = loading.details_of(model, self.model)
        self._images, self._videos = (
            getattr(self._processor, f"{kind}_processor", None) for kind in ("image", "video")
        )
        hears = any(hasattr(self._processor, part) for part in ("feature_extractor", "audio_processor"))
        self.abilities = {"sees": bool(self._images or self._videos), "hears": hears}
        # A frame is one picture. Cutting each into tiles would take up to 17 times as long.
        for switch in ("do_image_splitting", "crop_to_patches"):
            if hasattr(self._images, switch):
                setattr(self._images, switch, False)
        self._seen = Seen()
        self._seen.remember(self._images, "preprocess")
        for kind in ("image", "video"):
            self._seen.remember(self.model.base_model, f"get_{kind}_features")

    def answer(self, message: Message, key: str, on_text: Callable[[str], None]) -> Result:
        """Greedy decoding, so that asking again gives the same reply. `key` names the pictures."""
        as_video = bool(message.pictures) and (message.video is not None or not self._images)
        if as_video and not self._videos:
            raise CueLensError(f"{self._name} takes pictures, but no video.")
        text = self._text(message, as_video)
        opening = "<think>" * text.rstrip().endswith("<think>")  # else a reply that is cut off would show no sign of it
        streamer = transformers.TextStreamer(self._tokenizer, skip_prompt=True, skip_special_tokens=True)
        streamer.on_finalized_text = lambda piece, stream_end=False: on_text(piece)
        watcher = _Letters(self._tokenizer, message.letters)
        tokens = self._generate(text, message, as_video, key, watcher, message.new_tokens, streamer)

        def words(count: int) -> str:
            return (opening + str(self._tokenizer.decode(tokens[:count], skip_special_tokens=True))).strip()

        odds = [
            Odds(len(words(at + 1)), letters)
            for at, (token, letters) in enumerate(zip(tokens, watcher.steps, strict=False))
            if letter_of(self._tokenizer.decode([token])) in message.letters
        ]
        if message.letters and not odds and not self.model.config.is_encoder_decoder:
            lead = text + " " * text.endswith(":") + _ASKS_FOR_THE_LETTER
            self._generate(lead, message, as_video, key, watcher, 1, None)
            odds = [Odds(None, watcher.steps[-1])]
        return Result(words(len(tokens)), self._details, odds)

    def _text(self, message: Message, as_video: bool) -> str:
        if not self._processor.chat_template:
            media = [getattr(self._processor, "image_token", "")] * len(message.pictures)
            ending = "" if self.model.config.is_encoder_decoder else f"\n{_ASKS_FOR_THE_LETTER}"
            return "".join(map(str, media)) + message.prompt + ending
        kinds = (["video"] if as_video else ["image"] * len(message.pictures)) + ["audio"] * (message.sound is not None)
        parts = [*({"type": kind} for kind in kinds), {"type": "text", "text": message.prompt}]
        content = message.prompt if self._processor is self._tokenizer else parts
        switch = {} if message.thinking is None else {"enable_thinking": message.thinking}
        chat = [{"role": "user", "content": content}]
        return str(self._processor.apply_chat_template(chat, add_generation_prompt=True, tokenize=False, **switch))

    def _generate(
        self, text: str, message: Message, as_video: bool, key: str, watcher: "_Letters", most: int, streamer: Any
    ) -> list[int]:
        self._seen.turn_to(key and f"{key} {as_video}")
        has_start = bool(self._tokenizer.bos_token) and text.startswith(self._tokenizer.bos_token)
        media = _media(message, as_video)
        inputs = self._processor(text=[text], **media, add_special_tokens=not has_start, return_tensors="pt")
        inputs = {name: self._placed(value) for name, value in inputs.items()}
        length = inputs["input_ids"].shape[1]
        room = getattr(self.model.config.get_text_config(), "max_position_embeddings", None)
        if room and length >= room:
            raise CueLensError(
                f"That is {length:,} tokens, and {self._name} takes {room:,}. Use fewer frames or words."
            )
        with torch.inference_mode():
            tokens = self.model.generate(
                **inputs,
                max_new_tokens=min(most, room - length) if room else most,
                do_sample=False,
                num_beams=1,
                streamer=streamer,
                logits_processor=[watcher],
            )
        return list(tokens[0, 1 if self.model.config.is_encoder_decoder else length :].tolist())

    def _placed(self, value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return value
        return value.to(self.model.device, self.model.dtype if value.is_floating_point() else None)


def _media(message: Message, as_video: bool) -> dict[str, Any]:
    pictures = [torch.from_numpy(picture).permute(2, 0, 1) for picture in message.pictures]
    media: dict[str, Any] = {"images": [pictures]} if pictures and not as_video else {}
    if as_video:
        # Its times must rise, even where the frames are reversed or shuffled.
        frames = sorted(message.video["frames"]) if message.video else list(range(len(pictures)))
        rate = message.video["rate"] if message.video else 1
        about = {"total_num_frames": frames[-1] + 1, "fps": rate, "duration": (frames[-1] + 1) / rate}
        metadata = transformers.video_utils.VideoMetadata(**about, frames_indices=frames)
        media = {"videos": [torch.stack(pictures)], "video_metadata": [metadata], "do_sample_frames": False}
    if message.sound is not None:
        media |= {"audio": [message.sound.astype("float32") / 32768], "sampling_rate": SOUND_RATE}
    return media


class _Letters:
    """Notes each letter's probability at each step of decoding, and changes nothing."""

    def __init__(self, tokenizer: Any, letters: Sequence[str]) -> None:
        self.steps: list[dict[str, float]] = []
        self._tokens = {letter: set[int]() for letter in letters}
        for letter, own in self._tokens.items():
            for form in (letter, f" {letter}", f"({letter}", f"{letter}.", f"{letter})"):
                tokens = tokenizer.encode(form, add_special_tokens=False)
                own.update(token for token in tokens if letter_of(tokenizer.decode([token])) == letter)

    def __call__(self, _tokens: Any, scores: Any) -> Any:
        if self._tokens:
            chances = scores[0].float().softmax(-1).cpu()
            self.steps.append({letter: float(chances[list(own)].sum()) for letter, own in self._tokens.items()})
        return scores
