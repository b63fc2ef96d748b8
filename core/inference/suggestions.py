"""A short list of models, and which of them suit this machine."""

import platform
import shutil
import subprocess
from functools import cache
from typing import NamedTuple

from ...resources import load_json

_ROOM_TO_WORK = 2.0  # GB, beside a quarter more than the weights
_LARGEST_ON_A_CPU = 2.5  # billions of parameters
_PATIENT_CPU = 0.6  # a larger model takes minutes over an answer on a CPU


class Suggestion(NamedTuple):
    name: str
    id: str
    download: float  # GB
    billions: float  # of parameters
    takes: str  # "pictures", "sound" as well, or only "text"; or "tests", which is never offered
    note: str


class Machine(NamedTuple):
    memory: float  # GB, where the model would run
    accelerated: bool

    def needs(self, model: Suggestion) -> float:
        return model.billions * (2 if self.accelerated else 4) * 1.25 + _ROOM_TO_WORK

    @property
    def words(self) -> str:
        return f"{self.memory:.0f} GB of {'GPU memory' if self.accelerated else 'memory and no GPU'}"


@cache
def suggestions() -> list[Suggestion]:
    """The best first."""
    return [Suggestion(**entry) for entry in load_json("models.json")]


def hub_id(name: str) -> str:
    return next((model.id for model in suggestions() if model.name.casefold() == name.casefold()), name)


def suited_to(machine: Machine) -> list[Suggestion]:
    """Those that fit in its memory. The first is the one to start with."""
    fitting = [model for model in suggestions() if machine.needs(model) <= machine.memory and model.takes != "tests"]
    fitting = [model for model in fitting if machine.accelerated or model.billions <= _LARGEST_ON_A_CPU]
    seeing = [model for model in fitting if model.takes == "pictures"]
    seeing = seeing or [model for model in suggestions() if model.takes == "pictures"][-1:]
    first = next((model for model in seeing if machine.accelerated or model.billions <= _PATIENT_CPU), seeing[-1])
    return [first, *(model for model in fitting if model != first)]


@cache
def this_machine() -> Machine:
    """Asked without torch, which takes seconds to load."""
    import psutil

    if program := shutil.which("nvidia-smi"):
        try:
            command = [program, "--query-gpu=memory.total", "--format=csv,noheader,nounits"]
            found = subprocess.run(command, capture_output=True, text=True, timeout=5, check=True).stdout
            return Machine(float(found.split()[0]) * 2**20 / 1e9, True)
        except (OSError, subprocess.SubprocessError, ValueError, IndexError):
            pass
    memory = psutil.virtual_memory().total / 1e9
    is_apple_silicon = (platform.system(), platform.machine()) == ("Darwin", "arm64")
    return Machine(0.7 * memory, True) if is_apple_silicon else Machine(memory, False)
