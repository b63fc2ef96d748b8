"""The user's choices for an estimate: which estimator, with which models, and its own settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from cuelens.core.errors import CueLensError


@dataclass(frozen=True)
class EstimateOptions:
    """The choices for one estimator. They are stored with a batch, so the fields must keep their names."""

    estimator: str  # its name in the registry
    model: str = ""  # in place of the estimator's default model
    weights: str = ""  # a folder with the networks that are single files
    choices: Mapping[str, Any] = field(default_factory=dict, hash=False)  # values of the estimator's own `choices`

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "EstimateOptions":
        """Restores options from the JSON of their `asdict`, or from a batch that release 0.1.0 stored."""
        if "kind" not in stored:
            return cls(**stored)
        if stored["kind"] == "pose":
            return cls("pose", stored["landmarks"] or stored["model"], stored["weights"])
        choices = {name: stored[name] for name in ("speakers", "language", "words")}
        return cls("speakers", stored["model"], stored["weights"], choices)

    @property
    def weights_folder(self) -> Path | None:
        return Path(self.weights) if self.weights else None


class EstimateChoice(NamedTuple):
    """One of an estimator's own settings, which becomes a flag of the command and a control in the dialog.

    Its default gives its type. A bool is a switch, a text is free text, and None is a count that is found by itself
    unless it is given. Any other number is a number.
    """

    name: str
    title: str  # its label in the dialog, with & before its mnemonic if it has one
    help: str
    default: bool | str | float | None
    suggestions: tuple[str, ...] = ()  # for a text
    least: float = 1  # these two are for a count or a number
    most: float = 1000
    keeps_models: bool = False  # whether the loaded models still serve when it changes

    @property
    def flag(self) -> str:
        return ("--no-" if self.default is True else "--") + self.name.replace("_", "-")

    def checked(self, value: object) -> bool | str | float | None:
        """Returns a value in the choice's type. Raises CueLensError if it does not fit."""
        if value is None:
            return self.default
        if isinstance(self.default, bool | str):
            if isinstance(value, type(self.default)):
                return value
            wanted = "True or False" if isinstance(self.default, bool) else "text"
        else:
            try:
                number = (int if self.default is None else float)(str(value))
                if self.least <= number <= self.most:
                    return number
            except ValueError:
                pass
            wanted = f"a {'whole ' if self.default is None else ''}number from {self.least:g} to {self.most:g}"
        raise CueLensError(f"{self.flag} must be {wanted}, and not {value!r}.")


class ModelChoice(NamedTuple):
    """Describes the model that a user may put in place of an estimator's default one."""

    title: str  # its label in the dialog, with & before its mnemonic if it has one
    help: str
    suggestions: tuple[str, ...] = ()
