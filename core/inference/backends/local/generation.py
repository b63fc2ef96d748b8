"""Has a transformers model write the reply to a message: builds its inputs, and makes a reply of its tokens.

Importing this module loads torch, so only the worker process does.
"""

import gc
import hashlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from cuelens.core.errors import Cancelled, CueLensError
from cuelens.core.inference.backends.base import Abilities
from cuelens.core.inference.message import SOUND_RATE, Completion, Message, OptionProbabilities, letter_of
from cuelens.core.inference.model import Model
from cuelens.core.records import Finish
from cuelens.core.workers.errors import MissingInput
from cuelens.core.workers.networks import best_device
from cuelens.core.workers.protocol import is_out_of_memory

from . import loading
from .decoding import Continuation, Decoder, Inputs
from .feature_cache import FeatureCache
from .sound_limit import SoundLimitFinder
from .thinking import CLOSE, ReplyDecoder, split_reply

_ANSWER_CUE = "Answer:"
_TILING_SWITCHES = ("do_image_splitting", "crop_to_patches")


class ReplyGenerator:
    """Holds one loaded model with its processor, and what has been worked out from recent pictures and prompts."""

    def __init__(self, model: Model, config: Any) -> None:
        self._name = model.name
        self.model, self._processor = loading.load(model, config, best_device())
        self._tokenizer = getattr(self._processor, "tokenizer", self._processor)
        self._text = ReplyDecoder(self._tokenizer)
        self._spellings: dict[str, set[int]] = {}
        self._details = loading.details_of(model, config, best_device())
        self._image_processor = getattr(self._processor, "image_processor", None)
        self._video_processor = getattr(self._processor, "video_processor", None)
        takes_sound = any(hasattr(self._processor, part) for part in ("feature_extractor", "audio_processor"))
        self.abilities = Abilities(
            sees=bool(self._image_processor or self._video_processor),
            # A family's processor takes sound even for those of its models that have no audio encoder.
            hears=takes_sound and getattr(config, "audio_config", True) is not None,
            takes_video=bool(self._video_processor),
            precision=self._details["dtype"],
            converses=bool(self._processor.chat_template),
        )
        self._sound_limit = SoundLimitFinder(self._digest_sound_inputs)
        # A frame is one picture. Cutting each into tiles would take up to 17 times as long. Some processors read
        # the attribute, and others override it with a default of their own unless they are given the argument.
        self._no_tiles = {switch: False for switch in _TILING_SWITCHES if hasattr(self._image_processor, switch)}
        for switch in self._no_tiles:
            setattr(self._image_processor, switch, False)
        self.feature_cache = FeatureCache(self.model, self._image_processor)
        self.decoder = Decoder(self.model, has_own_code=not type(self.model).__module__.startswith("transformers."))

    def answer(self, message: Message, on_text: Callable[[str], None]) -> Completion:
        """Returns the reply, and passes its pieces to `on_text` as they are written.

        Decoding is greedy, so asking again gives the same reply.
        """
        streamer = transformers.TextStreamer(self._text, skip_prompt=True)
        streamer.on_finalized_text = lambda piece, stream_end=False: on_text(piece)
        try:
            return self._answer_all([message], streamer)[0]
        except Exception as error:
            if not (
                is_out_of_memory(error) and self.feature_cache.features.size + self.decoder.prefix_cache.blocks.size
            ):
                raise
        self._free_memory()
        return self._answer_all([message])[0]

    def answer_batch(self, messages: Sequence[Message]) -> list[Completion | None]:
        """Returns the replies, with None for each message that fails. Asking that one alone gives its error.

        A batch that runs out of memory, or fails in any other way, is halved.
        """
        try:
            return list(self._answer_all(messages))
        except Cancelled:
            raise
        except Exception as error:  # noqa: BLE001 - a model can fail in any way
            lacks_memory = is_out_of_memory(error)
        if lacks_memory:  # only now, since the error held on to the batch's tensors
            self._free_memory()
        if len(messages) == 1:
            return [None]
        half = len(messages) // 2
        return self.answer_batch(messages[:half]) + self.answer_batch(messages[half:])

    def _free_memory(self) -> None:
        self.feature_cache.features.clear()
        self.decoder.prefix_cache.blocks.clear()
        gc.collect()
        torch.cuda.empty_cache()

    def _answer_all(self, messages: Sequence[Message], streamer: Any = None) -> list[Completion]:
        if not self._video_processor and any(map(self._is_video, messages)):
            raise CueLensError(f"{self._name} takes pictures, but no video.")
        heard = [None if message.sound is None else self._seconds_heard(message.sound) for message in messages]
        prompts = {message: self._full_prompt(message) for message in messages}
        replies = {
            message: self._continuation(prompt, message, message.new_tokens) for message, prompt in prompts.items()
        }
        self.decoder.write([reply for reply in replies.values() if reply.limit], streamer)
        completions = {message: self._completion(message, prompts[message], replies[message]) for message in prompts}

        # Where a reply has no letter, the model is prompted for one.
        cued = {
            message: self._continuation(self._cued(prompts[message]), message, 1)
            for message, completion in completions.items()
            if message.letters and not completion.probabilities and not self.model.config.is_encoder_decoder
        }
        self.decoder.write(list(cued.values()))
        for message, continuation in cued.items():
            letters = self._letter_probabilities(message, continuation.probabilities[0])
            completions[message] = completions[message]._replace(probabilities=[OptionProbabilities(None, letters)])

        likelihoods = self._log_likelihoods(prompts, {message: reply.inputs for message, reply in replies.items()})
        return [
            completions[message]._replace(sound_seconds=seconds, log_likelihoods=likelihoods.get(message, ()))
            for message, seconds in zip(messages, heard, strict=True)
        ]

    def _continuation(self, prompt: str, message: Message, max_tokens: int) -> Continuation:
        inputs = self._inputs(prompt, message)
        watched = [token for letter in message.letters for token in self._tokens_spelling(letter)]
        return Continuation(inputs, self._room_after(inputs, max_tokens), watched, self._has_ended_line)

    def _room_after(self, inputs: Inputs, wanted: int) -> int:
        """Returns how many of the wanted tokens fit after a prompt. Raises CueLensError if the prompt does not fit."""
        prompt_tokens = inputs["input_ids"].shape[1]
        context = getattr(self.model.config.get_text_config(), "max_position_embeddings", None)
        if not context:
            return wanted
        if prompt_tokens >= context:
            raise CueLensError(
                f"That is {prompt_tokens:,} tokens, and {self._name} takes {context:,}. Use fewer frames or words."
            )
        return int(min(wanted, context - (1 if self.model.config.is_encoder_decoder else prompt_tokens)))

    def _has_ended_line(self, tokens: list[int]) -> bool:
        return self._only_continues_text and "\n" in self._text.decode(tokens).lstrip()

    def _cued(self, prompt: str) -> str:
        return prompt + self._text.closing_for(prompt) + (" " if prompt.endswith(":") else "") + _ANSWER_CUE

    def _completion(self, message: Message, prompt: str, written: Continuation) -> Completion:
        tokens, reply = written.tokens, self._text.decode(written.tokens)
        starts_thinking = bool(self._text.closing_for(prompt)) or CLOSE in reply
        thinking, response = split_reply(reply, starts_thinking)
        is_cut = len(tokens) >= written.limit and not set(tokens[-1:]) & set(self.model.generation_config.eos_token_id)
        if self._only_continues_text:
            response, line_ended, _ = response.partition("\n")
            is_cut = is_cut and not line_ended
        return Completion(
            response,
            self._details,
            self._probabilities_in(message, written, starts_thinking),
            finish=Finish.LENGTH if is_cut else Finish.STOP,
            thinking=thinking,
            prompt_tokens=written.inputs["input_ids"].shape[1],
            token_limit=written.limit if written.limit < message.new_tokens else None,
        )

    def _probabilities_in(
        self, message: Message, written: Continuation, starts_thinking: bool
    ) -> list[OptionProbabilities]:
        """Returns the letters' probabilities at each place where the reply has a letter outside its thinking."""
        places = []
        for count, (token, step) in enumerate(zip(written.tokens, written.probabilities, strict=False), 1):
            if letter_of(self._tokenizer.decode([token])) in tuple(message.letters):
                answer_so_far = split_reply(self._text.decode(written.tokens[:count]), starts_thinking).answer
                if answer_so_far:
                    places.append(OptionProbabilities(len(answer_so_far), self._letter_probabilities(message, step)))
        return places

    def _letter_probabilities(self, message: Message, by_token: Mapping[int, float]) -> dict[str, float]:
        return {letter: sum(by_token[token] for token in self._tokens_spelling(letter)) for letter in message.letters}

    def _tokens_spelling(self, letter: str) -> set[int]:
        """Returns the tokens with which the model may write an option's letter, such as "B", " B" and "(B"."""
        if letter not in self._spellings:
            self._spellings[letter] = {
                token
                for form in (letter, f" {letter}", f"({letter}", f"{letter}.", f"{letter})")
                for token in self._tokenizer.encode(form, add_special_tokens=False)
                if letter_of(self._tokenizer.decode([token])) == letter
            }
        return self._spellings[letter]

    def _log_likelihoods(
        self, prompts: Mapping[Message, str], prompt_inputs: Mapping[Message, Inputs]
    ) -> dict[Message, list[float]]:
        """Returns how likely each message's scored replies are as its answer, with no thinking before them."""
        inputs, replies = {}, {}
        for message, prompt in prompts.items():
            if message.scored:
                closed = prompt + self._text.closing_for(prompt)
                inputs[message] = prompt_inputs[message] if closed == prompt else self._inputs(closed, message)
                replies[message] = [self._tokens_after(closed, reply) for reply in message.scored]
                longest = max(map(len, replies[message]))
                if self._room_after(inputs[message], longest) < longest:
                    raise CueLensError(f"{self._name} has no room for that reply. Use fewer frames or words.")
        results: dict[Message, list[float]] = {message: [] for message in replies}
        # One reply of each message at a time, so that a single message reads its prompt from the cache.
        for index in range(max(map(len, replies.values()), default=0)):
            batch = {message: tokens[index] for message, tokens in replies.items() if index < len(tokens)}
            values = self.decoder.log_likelihoods([inputs[message] for message in batch], list(batch.values()))
            for message, value in zip(batch, values, strict=True):
                results[message].append(value)
        return results

    def _tokens_after(self, prompt: str, reply: str) -> list[int]:
        """Returns a reply's tokens as the model would write them after the prompt. A space follows a colon."""

        def encode(text: str) -> list[int]:
            return list(self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True))

        if not reply.strip():
            raise CueLensError("An empty reply has no likelihood.")
        last = "" if self.model.config.is_encoder_decoder else prompt[-1:]
        text = (" " if last == ":" else "") + reply.strip()
        # Some tokenizers put a space before any text, so the reply is encoded after the prompt's last character.
        before, together = encode(last), encode(last + text)
        return together[len(before) :] if together[: len(before)] == before else encode(text)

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
        if self._processor is self._tokenizer:
            chat = message.chat(message.prompt)
        else:
            chat = message.chat(parts, lambda text: [{"type": "text", "text": text}])
        switch = {} if message.thinking is None else {"enable_thinking": message.thinking}
        render = partial(self._processor.apply_chat_template, add_generation_prompt=True, tokenize=False, **switch)
        prompt = str(render(chat))
        if message.later_turns and prompt in (render(chat[:1]), render(chat[-1:])):
            raise CueLensError(f"The chat template of {self._name} keeps only one turn. Choose another model.")
        return prompt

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
