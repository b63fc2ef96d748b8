"""Finds how much memory this computer has for models, and whether torch can use a GPU, without importing torch."""

import os
import platform
import shutil
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from typing import NamedTuple

_DRIVERS = {"nvidia-smi": ["--query-gpu=memory.total", "--format=csv,noheader,nounits"], "rocm-smi": ["--showid"]}
# This fails if torch has no CUDA, does not fit the driver, or may not use that device.
_PRINT_GPU_MEMORY = "import sys, torch; print(torch.cuda.get_device_properties(sys.argv[1]).total_memory)"


class Machine(NamedTuple):
    """What a computer has to run models with."""

    memory: float  # GB, on the device where a model would run
    accelerated: bool
    has_unusable_gpu: bool = False

    @property
    def words(self) -> str:
        """Describes the machine for users, as in "12 GB of GPU memory"."""
        if self.accelerated:
            return f"{self.memory:.0f} GB of GPU memory"
        return f"{self.memory:.0f} GB of memory and no GPU{' that torch can use' if self.has_unusable_gpu else ''}"


@cache
def this_machine() -> Machine:
    """Returns what torch can use here. Loading torch takes seconds, so it is asked only if a GPU's driver is found."""
    import psutil

    device = os.environ.get("CUELENS_DEVICE", "")
    memory = psutil.virtual_memory().total / 1e9
    if device == "cpu":
        return Machine(memory, False)
    if (platform.system(), platform.machine()) == ("Darwin", "arm64"):
        return Machine(0.7 * memory, True)
    has_gpu = any(
        shutil.which(program) and _output_of([program, *arguments]) for program, arguments in _DRIVERS.items()
    )
    if (has_gpu or device.startswith("cuda")) and find_spec("torch"):
        output = _output_of([sys.executable, "-P", "-c", _PRINT_GPU_MEMORY, device or "cuda"])
        if (last_line := output.rpartition("\n")[2]).isdecimal():
            return Machine(int(last_line) / 1e9, True)
    return Machine(memory, False, has_gpu)


def _output_of(command: list[str]) -> str:
    """Returns what a program prints, or an empty string if it fails."""
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout.strip()
    except (OSError, subprocess.SubprocessError):
        return ""
