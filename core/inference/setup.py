"""How a model is asked: which one, where it runs, and what it is given."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

from cuelens.core.errors import CueLensError
from cuelens.core.formats.sampling import MIDDLE, SAMPLING_RULES
from cuelens.core.stored_json import digest
from cuelens.core.text import count_of

from .backends.servers.address import server_id, server_id_in
from .message import Region
from .model import Model

MAX_FRAMES = 64
ORDERS = ("forward", "reversed", "shuffled")
# Words for each change that is simply on or off.
SWITCHES = {
    "mirrored": "mirrored",
    "pose": "pose drawn",
    "as_video": "as one video",
    "audio": "with sound",
    "transcript": "with transcript",
    "title": "with title",
    "shuffle_options": "options shuffled",
}
_OF_PICTURES = ("interval_only", "view", "picked", "sampling", "order", "mirrored", "pose", "as_video", "focus")
_OWN_SETTINGS = ("tuning", "subtitles", "thinking", "variant", "served", "server_id", "adapter")


@dataclass(frozen=True)
class Setup:
    """Equal setups add to one run."""

    model: Model
    frames: int = 8  # 0 asks without the video
    interval_only: bool = False
    view: int = 0  # which of a clip's cameras
    picked: tuple[int, ...] = ()  # these frames, in place of a spread
    sampling: str = MIDDLE
    order: str = ORDERS[0]
    mirrored: bool = False
    focus: str = ""  # "crop" or "box", on the person or else the region
    person: int | None = None  # from 0, among the clip's person boxes
    region: Region | None = None
    pose: bool = False
    as_video: bool = False
    audio: bool = False
    transcript: bool = False
    title: bool = False
    shuffle_options: bool = False
    prompt: str | None = None  # None is the benchmark's template
    thinking: bool | None = None  # None leaves it to the model
    max_tokens: int | None = None  # None finds a limit that fits. It changes no finished reply, so it makes no new run

    def __post_init__(self) -> None:
        if not self.model.name.strip():
            raise CueLensError("Name a model: its id on the Hugging Face hub, or its folder.")
        if not 0 <= (count := len(self.picked) or self.frames) <= MAX_FRAMES:
            raise CueLensError(f"A model gets at most {MAX_FRAMES} frames, not {count}.")
        if self.prompt is not None and not self.prompt.strip():
            raise CueLensError("The prompt is empty.")
        if self.max_tokens is not None and self.max_tokens < 1:
            raise CueLensError("The token limit must be at least 1.")
        if self.focus and self.frames and self.person is None:
            left, top, right, bottom = self.region or (0, 0, 0, 0)
            if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
                raise CueLensError(f"A {self.focus} needs a person, or a region within the picture.")

    @classmethod
    def restored(cls, kept: Mapping[str, Any]) -> Self:
        known = {field.name for field in fields(cls)}
        values: dict[str, Any] = {
            name: tuple(own) if isinstance(own, list) else own for name, own in kept.items() if name in known
        }
        return cls(Model(**values.pop("model")), **values)

    @property
    def kept(self) -> dict[str, Any]:
        """As JSON, without what is usual."""
        own, usual = asdict(self.normalised), asdict(Setup(Model("-")))
        return {name: value for name, value in own.items() if value != usual[name]}

    @property
    def normalised(self) -> Self:
        """Without the choices that have no effect, so that setups which ask the same are equal."""
        own = replace(self, model=self.model.resolved)
        if not self.frames:
            usual = Setup(self.model)
            own = replace(own, **{name: getattr(usual, name) for name in _OF_PICTURES})
        if own.picked:
            own = replace(own, frames=len(own.picked), sampling=MIDDLE)
        if own.picked or not own.frames:
            own = replace(own, interval_only=self.interval_only and (self.audio or self.transcript))
        if own.frames == 1:
            own = replace(own, order=ORDERS[0])
        if not own.focus:
            return replace(own, person=None, region=None)
        return own if own.person is None else replace(own, region=None)

    @property
    def settings(self) -> dict[str, Any]:
        """What tells its run from others."""
        own = self.normalised
        rest = replace(own, audio=False, transcript=False, thinking=None)._extras(for_a_run=True)
        extra = {
            "tuning": own.model.adapter and Path(own.model.adapter).name,
            "adapter": own.model.adapter,
            "served": bool(own.model.server),
            "server_id": own.model.server and server_id(own.model.server),
            "subtitles": own.transcript,
            "variant": ", ".join(rest.values()),
        }
        return (
            {"model": own.model.name, "frames": own.frames, "video": own.frames > 0, "audio": own.audio}
            | {"interval_only": own.interval_only, "view": own.view}
            | {name: value for name, value in extra.items() if value}
            | ({} if own.thinking is None else {"thinking": own.thinking})
        )

    def made(self, settings: Mapping[str, Any]) -> bool:
        """Whether a run with these settings is this setup's."""
        own = self.settings
        settings = {**settings, "server_id": server_id_in(settings)}
        return all(own.get(name) == settings.get(name) for name in (*own, *_OWN_SETTINGS))

    @property
    def run_name(self) -> str:
        own = self.normalised
        frames = count_of(own.frames, "frame") + " of interval" * own.interval_only if own.frames else "no video"
        rest = [*[f"view {own.view + 1}"] * (own.view > 0), *own._extras(for_a_run=True).values()]
        return ", ".join([f"{own.model.short} {frames}", *rest, *["on a server"] * bool(own.model.server)])

    def changes_from(self, before: "Setup") -> list[str]:
        """What differs in what the model is given, in words."""
        now, then = self.normalised, before.normalised
        words = []
        if not now.frames:
            words += ["no video"] * bool(then.frames)
            then = replace(then, frames=0).normalised
        elif now.picked:
            words += [count_of(now.frames, "picked frame")] * (now.picked != then.picked)
        elif now.frames != then.frames:
            words.append(count_of(now.frames, "frame"))
        elif (then.picked or now.sampling != then.sampling) and now.interval_only == then.interval_only:
            words.append("frames evenly spread")
        if now.interval_only != then.interval_only:
            words.append("interval only" if now.interval_only else "whole clip")
        words += [f"view {now.view + 1}"] * (now.view != then.view)
        new, old = now._extras(), then._extras()
        words += [text for name, text in new.items() if text != old.get(name)]
        words += [f"not {text}".replace("not with ", "without ") for name, text in old.items() if name not in new]
        if now.max_tokens != then.max_tokens:
            words.append(f"at most {count_of(now.max_tokens, 'token')}" if now.max_tokens else "token limit automatic")
        return words + ["prompt edited"] * (now.prompt != then.prompt)

    def _extras(self, for_a_run: bool = False) -> dict[str, str]:
        """Words for each choice that is not the usual one."""
        corners = " ".join(f"{100 * side:.0f}" for side in self.region or ())
        target = f"region {corners}" if self.person is None else f"person {self.person + 1}"
        words = {
            "order": f"frames {self.order}" * (self.order != ORDERS[0]),
            "focus": {"": "", "crop": f"cropped to {target}", "box": f"red box on {target}"}[self.focus],
            **{name: text * getattr(self, name) for name, text in SWITCHES.items()},
            "thinking": {None: "", True: "thinking on", False: "thinking off"}[self.thinking],
        }
        if for_a_run:
            words["picked"] = "picked frames" * bool(self.picked)
            words["sampling"] = f"sampled as {self.sampling}" * (self.sampling != MIDDLE)
            words["prompt"] = f"edited prompt {digest(self.prompt)[:4]}" * (self.prompt is not None)
        return {name: text for name, text in words.items() if text}


def with_spread_frames(setup: Setup, **changes: Any) -> Setup:
    """With another number of frames or another stretch, so that the original's own frames no longer hold."""
    return replace(setup, picked=(), sampling=setup.sampling if setup.sampling in SAMPLING_RULES else MIDDLE, **changes)
