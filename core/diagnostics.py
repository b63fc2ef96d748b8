"""Checks what works on this machine without a display, for `cuelens doctor`, and says how to mend the rest."""

import importlib
import os
import platform
import shutil
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .errors import CueLensError, first_line

# For each processor, the oldest glibc for which every library that the window needs has a wheel.
OLDEST_GLIBC = {"x86_64": (2, 34), "aarch64": (2, 39)}
_DECODERS = ("h264", "hevc", "vp9", "av1", "mpeg4", "aac", "mp3", "opus")
_MODEL_PACKAGES = (
    "torch",
    "torchvision",
    "transformers",
    "peft",
    "ai-edge-litert",
    "onnxruntime",
    "opencv-python-headless",
)


class CheckResult(NamedTuple):
    """What one check found. Its fields are those of `doctor --json`."""

    check: str
    ok: bool
    found: str
    mend: str = ""  # what the user can do about it


def check_system() -> Iterator[CheckResult]:
    """Yields the versions of CueLens and Python, and whether glibc is new enough where that matters."""
    from importlib.metadata import version

    python = sys.version.split()[0]
    yield CheckResult("version", True, f"CueLens {version('cuelens')} on Python {python}, {sys.platform}")
    library, number = platform.libc_ver()
    if library != "glibc" or platform.machine() not in OLDEST_GLIBC:
        return
    oldest = OLDEST_GLIBC[platform.machine()]
    is_enough = tuple(map(int, number.split(".")[:2])) >= oldest
    message = f"This system has glibc {number}, and CueLens needs {oldest[0]}.{oldest[1]} or later."
    mend = "" if is_enough else "Use a newer distribution, or a container of one. See docs/installing.md."
    yield CheckResult("glibc", is_enough, message, mend)


def check_installation() -> Iterator[CheckResult]:
    """Yields whether the codecs, Open3D, the user's folders and local models work."""
    checks: dict[str, Callable[[], CheckResult]] = {
        "codecs": _check_codecs,
        "body": _check_body,
        "folders": _check_folders,
        "models": _check_models,
    }
    for name, check in checks.items():
        try:
            yield check()
        except (ImportError, OSError) as error:
            mend = (
                install_advice("libgl1 libegl1 libgomp1 libusb-1.0-0") if name == "body" else "Install CueLens again."
            )
            yield CheckResult(name, False, f"It does not load: {first_line(error)}", mend)


def check_plugins() -> Iterator[CheckResult]:
    """Yields a result for each installed plug-in: what it adds, why it does not load, or where it last failed."""
    from .faults import log_file
    from .plugins.discovery import are_switched_off
    from .plugins.fault_log import last_fault
    from .plugins.loading import load_plugins

    if not (plugins := load_plugins()):
        found = "They are switched off by CUELENS_PLUGINS=0." if are_switched_off() else "None is installed."
        yield CheckResult("plugins", True, found)
        return
    _offer_plugins_a_file()
    for plugin, added, problem in plugins:
        name = f"{plugin.package} {plugin.version}"
        mend = f"Update it, or pip uninstall {plugin.package}. Its authors will want {log_file()}."
        if problem:
            yield CheckResult("plugins", False, f"{name} is not used: {problem}.", mend)
        elif fault := last_fault(plugin):
            yield CheckResult("plugins", False, f"{name} loads, but {fault}.", mend)
        else:
            yield CheckResult("plugins", True, f"{name} adds the {', the '.join(added)}.")


def _offer_plugins_a_file() -> None:
    """Asks plug-ins' readers and kinds of track about a file that is none of theirs. A guard notes any fault."""
    from .formats.detect import input_file
    from .formats.registry import READERS
    from .tracks import TRACK_KINDS

    with tempfile.TemporaryDirectory() as folder:

        def stranger(endings: Collection[str]) -> Path:
            path = Path(folder, f"stranger{min(endings)}")
            path.write_text('{"a": 1}\n')
            return path

        for reader in READERS.from_plugins():
            with suppress(CueLensError):
                reader.recognises(input_file(stranger(reader.endings), {}))
        for kind in TRACK_KINDS.from_plugins():
            with suppress(OSError):
                kind.recognises(stranger(kind.endings))


def install_advice(packages: str) -> str:
    """Returns the advice for installing system packages, which are given by their Debian names."""
    if sys.platform == "linux" and shutil.which("apt-get"):
        return f"sudo apt-get install {packages}"
    return f"Install what Debian calls {packages}."


def _check_codecs() -> CheckResult:
    import av

    def has(name: str, mode: str) -> bool:
        try:
            av.Codec(name, "w" if mode == "write" else "r")
        except ValueError:
            return False
        return True

    wanted = [*((name, "read") for name in _DECODERS), ("libx264", "write"), ("aac", "write")]
    if missing := [f"{mode} {name}" for name, mode in wanted if not has(name, mode)]:
        mend = "pip install --force-reinstall --only-binary av 'av>=18,<20'"
        return CheckResult("codecs", False, f"PyAV {av.__version__} cannot {', '.join(missing)}.", mend)
    return CheckResult("codecs", True, f"PyAV {av.__version__} reads {', '.join(_DECODERS)}, and writes H.264 and AAC.")


def _check_body() -> CheckResult:
    return CheckResult("body", True, f"Open3D {importlib.import_module('open3d').__version__} builds the body.")


def _check_folders() -> CheckResult:
    from .faults import log_file
    from .folders import cache_folder, data_folder, settings_file

    for folder in (data_folder(), settings_file().parent, cache_folder(), log_file().parent):
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            nearest = next(parent for parent in (folder, *folder.parents) if os.path.exists(parent))  # noqa: PTH110
            return CheckResult("folders", False, f"{folder}: {error.strerror}.", f"Make {nearest} a writable folder.")
    return CheckResult("folders", True, f"Studies of folders go in {data_folder()}, and errors in {log_file()}.")


def _check_models() -> CheckResult:
    from importlib.metadata import PackageNotFoundError, version

    from .inference.suggestions import suggestions_for
    from .workers.downloads import HOW_TO_INSTALL
    from .workers.hardware import this_machine

    def installed(name: str) -> str | None:
        try:
            return version(name)
        except PackageNotFoundError:
            return None

    versions = {name: installed(name) for name in _MODEL_PACKAGES}
    if missing := [name for name, number in versions.items() if not number]:
        return CheckResult(
            "models", False, f"{', '.join(missing)} not installed. A server still works.", HOW_TO_INSTALL
        )
    from .inference.backends.local.backend import torch_device

    try:
        device = torch_device()
    except CueLensError as error:
        return CheckResult("models", False, str(error), "pip install --force-reinstall torch torchvision transformers")
    machine, libraries = this_machine(), f"torch {versions['torch']} and transformers {versions['transformers']}"
    if device == "cpu" and (machine.accelerated or machine.has_unusable_gpu):
        mend = "Install the build of torch that fits your driver: https://pytorch.org/get-started/locally"
        return CheckResult("models", False, f"{libraries} do not use this machine's GPU.", mend)
    return CheckResult(
        "models", True, f"{libraries} run on {device}. With {machine.words}, try {suggestions_for(machine)[0].name}."
    )
