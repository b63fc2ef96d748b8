"""A short list of models, and which of them suit this machine."""

import os
import platform
import shutil
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from typing import NamedTuple

from cuelens.resources import load_json

_ROOM_TO_WORK = 2.0  # GB, beside a quarter more than the weights
_LARGEST_ON_A_CPU = 2.5  # billions of parameters
_PATIENT_CPU = 0.6  # a larger model takes minutes over an answer on a CPU
_DRIVERS = {"nvidia-smi": ["--query-gpu=memory.total", "--format=csv,noheader,nounits"], "rocm-smi": ["--showid"]}
# Prints a device's memory. It fails if torch has no CUDA, does not fit the driver, or may not use that device.
_ASKS_TORCH = "import sys, torch; print(torch.cuda.get_device_properties(sys.argv[1]).total_memory)"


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
    has_unusable_gpu: bool = False

    def needs(self, model: Suggestion) -> float:
        return model.billions * (2 if self.accelerated else 4) * 1.25 + _ROOM_TO_WORK

    @property
    def words(self) -> str:
        if self.accelerated:
            return f"{self.memory:.0f} GB of GPU memory"
        return f"{self.memory:.0f} GB of memory and no GPU{' that torch can use' if self.has_unusable_gpu else ''}"


@cache
def suggestions() -> list[Suggestion]:
    """The best first."""
    return [Suggestion(**entry) for entry in load_json("models.json")]


def hub_id(name: str) -> str:
    return next((model.id for model in suggestions() if model.name.casefold() == name.casefold()), name)


def suggestions_for(machine: Machine) -> list[Suggestion]:
    """Those that fit in its memory. The first is the one to start with."""
    fitting = [model for model in suggestions() if machine.needs(model) <= machine.memory and model.takes != "tests"]
    fitting = [model for model in fitting if machine.accelerated or model.billions <= _LARGEST_ON_A_CPU]
    seeing = [model for model in fitting if model.takes == "pictures"]
    seeing = seeing or [model for model in suggestions() if model.takes == "pictures"][-1:]
    first = next((model for model in seeing if machine.accelerated or model.billions <= _PATIENT_CPU), seeing[-1])
    return [first, *(model for model in fitting if model != first)]


@cache
def this_machine() -> Machine:
    """What torch can use here. Loading torch takes seconds, so it is asked only where a GPU's driver is found."""
    import psutil

    device, memory = os.environ.get("CUELENS_DEVICE", ""), psutil.virtual_memory().total / 1e9
    if device == "cpu":
        return Machine(memory, False)
    if (platform.system(), platform.machine()) == ("Darwin", "arm64"):
        return Machine(0.7 * memory, True)
    has_gpu = any(
        shutil.which(program) and _output_of([program, *arguments]) for program, arguments in _DRIVERS.items()
    )
    if has_gpu or device.startswith("cuda"):
        found = _output_of([sys.executable, "-P", "-c", _ASKS_TORCH, device or "cuda"]) if find_spec("torch") else ""
        if (last_line := found.rpartition("\n")[2]).isdecimal():
            return Machine(int(last_line) / 1e9, True)
    return Machine(memory, False, has_gpu)


def _output_of(command: list[str]) -> str:
    """Returns nothing if the program fails."""
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout.strip()
    except (OSError, subprocess.SubprocessError):
        return ""
