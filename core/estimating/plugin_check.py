"""Checks an estimator that a plug-in adds, and guards its code, so that a fault costs only that estimate."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from cuelens.core.plugins.guard import PluginGuard, Rule, require, require_attributes, require_endings
from cuelens.core.tracks import TRACK_KINDS

from .options import EstimateChoice, ModelChoice
from .protocol import EstimateInput, Estimation, Estimator

_NAME = re.compile(r"[a-z][a-z0-9_-]*")
_END = object()  # follows an estimation's last step
_COMMANDS_FLAGS = ("--out", "--model", "--weights", "--where", "--view", "--again", "--json", "--help")
_ASKED_BY_WINDOW = ("default_model", "suits", "has_recorded", "shown_names", "summary")  # these fall back on defaults


def checked_estimator(name: str, estimator: Any, guard: PluginGuard) -> Estimator:
    """Returns the estimator with its methods guarded. Raises WrongShape if it is no usable estimator."""
    require(isinstance(estimator, Estimator), "it must be an instance of a subclass of Estimator")
    require_attributes(estimator, name=str, kind=str, noun=str, title=str, needs=str, help=str, icon=str, key=str)
    require_attributes(estimator, choices=tuple, model_choice=(ModelChoice, type(None)))
    require(estimator.name == name and _NAME.fullmatch(name), "it must be registered under its `name`, in lower case")
    require(name != "choose", "its name is taken")
    require(estimator.needs in ("picture", "sound"), 'its `needs` must be "picture" or "sound"')
    require(TRACK_KINDS.will_have(estimator.kind), f'there is no kind of track "{estimator.kind}"')
    if estimator.endings:
        require_endings(estimator.endings)
    for choice in estimator.choices:
        require(isinstance(choice, EstimateChoice) and _NAME.fullmatch(choice.name), "a choice has no usable name")
        require(choice.flag not in _COMMANDS_FLAGS, f"the flag {choice.flag} is taken")
        choice.checked(choice.default)
    own, rules = type(estimator), {name: Rule(instead=getattr(Estimator, name)) for name in _ASKED_BY_WINDOW}
    guard.wrap_methods(own, Estimator, rules | {"write": Rule(_check_names)})
    start = own.start

    def start_guarded(self: Estimator, models: Any, given: EstimateInput) -> Estimation:
        return _GuardedEstimation(start(self, models, given), guard, own.__name__)

    own.start = guard.wrap(start_guarded, f"{own.__name__}.start", Rule())
    checked: Estimator = estimator
    return checked


class _GuardedEstimation:
    """An estimation whose steps run under the plug-in's guard, whatever class it is of."""

    def __init__(self, estimation: Estimation, guard: PluginGuard, owner: str) -> None:
        self.estimator = estimation.estimator
        require(isinstance(self.estimator, str) and self.estimator, "its estimation's `estimator` must name its models")
        steps = iter(estimation.steps())
        self._next_share = guard.wrap(lambda: _share(next(steps, _END)), f"the steps of {owner}", Rule())
        self._found = guard.wrap(lambda: list(estimation.found()), f"what {owner} found", Rule())
        self._close = guard.wrap(estimation.close, f"closing {owner}", Rule(instead=lambda: None))

    def steps(self) -> Iterator[float]:
        return iter(self._next_share, None)

    def found(self) -> Sequence[Any]:
        found: Sequence[Any] = self._found()
        return found

    def close(self) -> None:
        self._close()


def _share(step: Any) -> float | None:
    """Returns what a step yielded as a share from 0 to 1, or None after the last step."""
    return None if step is _END else min(1.0, max(0.0, float(step)))


def _check_names(names: object, *_: object) -> None:
    require(isinstance(names, list) and all(isinstance(name, str) for name in names), "it must return a list of names")
