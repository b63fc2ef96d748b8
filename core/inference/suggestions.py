"""The short list of models that CueLens suggests, from resources/models.json, and which of them suit a machine."""

from functools import cache
from typing import Any, NamedTuple

from cuelens.core.workers.hardware import Machine
from cuelens.resources import load_json

_WORKING_MEMORY = 2.0  # GB, on top of a quarter more than the weights
_LARGEST_ON_A_CPU = 2.5  # billions of parameters
_LARGEST_QUICK_ON_A_CPU = 0.6  # a larger model takes minutes over an answer


class Suggestion(NamedTuple):
    """One suggested model. Its `name` can be given wherever a hub id can."""

    name: str
    id: str
    download: float  # GB
    billions: float  # of parameters
    takes: str  # "pictures", "sound" as well, or only "text"; or "tests", which is never offered
    note: str

    def memory_needed(self, machine: Machine) -> float:
        """Returns the GB that the model takes on this machine."""
        bytes_per_parameter = 2 if machine.accelerated else 4
        return self.billions * bytes_per_parameter * 1.25 + _WORKING_MEMORY


@cache
def suggestions() -> list[Suggestion]:
    """Returns all the suggested models, the best first."""
    return [Suggestion(**entry) for entry in load_json("models.json")]


def suggestion_named(name: str) -> Suggestion | None:
    """Returns the suggested model that has this name or hub id, if there is one."""
    return next((model for model in suggestions() if name in (model.name, model.id)), None)


def hub_id(name: str) -> str:
    """Returns the hub id for a suggested model's name. Any other name is returned as it is."""
    return next((model.id for model in suggestions() if model.name.casefold() == name.casefold()), name)


def suggestions_for(machine: Machine) -> list[Suggestion]:
    """Returns the suggested models that fit in the machine's memory. The first is the one to start with."""
    fitting = [
        model
        for model in suggestions()
        if model.takes != "tests"
        and model.memory_needed(machine) <= machine.memory
        and (machine.accelerated or model.billions <= _LARGEST_ON_A_CPU)
    ]
    seeing = [model for model in fitting if model.takes == "pictures"]
    if not seeing:  # the smallest is offered even where it does not fit
        seeing = [model for model in suggestions() if model.takes == "pictures"][-1:]
    quick = [model for model in seeing if machine.accelerated or model.billions <= _LARGEST_QUICK_ON_A_CPU]
    first = quick[0] if quick else seeing[-1]
    return [first, *(model for model in fitting if model != first)]


def suggestion_rows(machine: Machine) -> list[dict[str, Any]]:
    """Returns the suggestions for a machine as the command prints them."""
    return [model._asdict() | {"memory": round(model.memory_needed(machine))} for model in suggestions_for(machine)]
