"""`doctor`: what works on this machine, and the command that mends the rest."""

import importlib
import os
import platform
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from typing import NamedTuple

import click

from cuelens.core.errors import CueLensError, first_line

from . import options
from .printing import print_json

# By processor: the oldest glibc for which all that the viewer needs has wheels.
OLDEST_GLIBC = {"x86_64": (2, 34), "aarch64": (2, 39)}
_DECODERS = ("h264", "hevc", "vp9", "av1", "mpeg4", "aac", "mp3", "opus")
_MODEL_PACKAGES = ("torch", "torchvision", "transformers", "peft", "ai-edge-litert", "onnxruntime")
_QT_LIBRARIES = (
    "libegl1 libgl1 libfontconfig1 libdbus-1-3 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 "
    "libxcb-shape0"
)


class CheckResult(NamedTuple):
    check: str
    ok: bool
    found: str
    mend: str = ""


@click.command()
@options.as_json
def doctor(as_json: bool) -> None:
    """Check the display, OpenGL, sound, codecs and models, and say how to mend what is missing."""
    for finding in findings():
        if as_json:
            print_json([finding._asdict()])
        else:
            click.echo(f"{'ok' if finding.ok else 'NO':4}{finding.check:10}{finding.found}")
            if finding.mend:
                click.echo(f"{'':14}-> {finding.mend}")


def findings() -> Iterator[CheckResult]:
    from importlib.metadata import version

    yield CheckResult(
        "version", True, f"CueLens {version('cuelens')} on Python {sys.version.split()[0]}, {sys.platform}"
    )
    yield from _glibc()
    yield from _window()
    checks: dict[str, Callable[[], CheckResult]] = {
        "codecs": _codecs,
        "body": _body,
        "folders": _folders,
        "models": _models,
    }
    for name, check in checks.items():
        try:
            yield check()
        except (ImportError, OSError) as error:
            mend = _install("libgl1 libegl1 libgomp1 libusb-1.0-0") if name == "body" else "Install CueLens again."
            yield CheckResult(name, False, f"It does not load: {first_line(error)}", mend)


def _install(packages: str) -> str:
    if sys.platform == "linux" and shutil.which("apt-get"):
        return f"sudo apt-get install {packages}"
    return f"Install what Debian calls {packages}."


def _glibc() -> Iterator[CheckResult]:
    library, number = platform.libc_ver()
    if library != "glibc" or platform.machine() not in OLDEST_GLIBC:
        return
    oldest = OLDEST_GLIBC[platform.machine()]
    is_enough = tuple(map(int, number.split(".")[:2])) >= oldest
    found = f"This system has glibc {number}, and CueLens needs {oldest[0]}.{oldest[1]} or later."
    mend = "" if is_enough else "Use a newer distribution, or a container of one. See docs/installing.md."
    yield CheckResult("glibc", is_enough, found, mend)


def _window() -> Iterator[CheckResult]:
    """Qt aborts the process on a display that it cannot use, so this one never opens a display itself."""
    from cuelens.app.startup import application, check_display

    try:
        application("offscreen")
    except CueLensError as error:
        yield CheckResult("display", False, str(error), _install(_QT_LIBRARIES))
        return
    from cuelens.viewers.body import opengl

    try:
        check_display()
        problem = opengl.display_problem()
    except CueLensError as error:
        problem = str(error).partition(". ")[0] + "."
    has_address = bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
    if problem:
        needs_libraries = has_address and "cannot be reached" not in problem
        mend = _install(_QT_LIBRARIES) if needs_libraries else "Log in with ssh -X. Commands need no display."
        yield CheckResult("display", False, problem, mend)
    else:
        yield CheckResult("display", True, "A window can be opened.")
    if not problem and opengl.works(os.environ.get("QT_QPA_PLATFORM", "")):
        yield CheckResult("opengl", True, "The body is drawn with OpenGL.")
    else:
        is_off = os.environ.get("CUELENS_OPENGL") == "0"
        mend = "unset CUELENS_OPENGL" if is_off else "Mend the display." if problem else _install("libgl1-mesa-dri")
        yield CheckResult("opengl", False, "The body is drawn on the CPU instead.", mend)
    yield _sound()
    yield _fonts()


def _sound() -> CheckResult:
    try:
        from PySide6.QtMultimedia import QMediaDevices
    except ImportError as error:
        return CheckResult("sound", False, f"Clips play silently: {first_line(error)}", _install("libpulse0"))
    device = QMediaDevices.defaultAudioOutput()
    if device.isNull():
        mend = "Start PipeWire or PulseAudio: pulseaudio --start" if sys.platform == "linux" else "Connect one."
        return CheckResult("sound", False, "There is no sound device, so clips play silently.", mend)
    return CheckResult("sound", True, f"It plays on {device.description()}.")


def _fonts() -> CheckResult:
    from PySide6.QtGui import QFontDatabase

    if families := QFontDatabase.families(QFontDatabase.WritingSystem.SimplifiedChinese):
        return CheckResult("fonts", True, f"Chinese is shown, with {families[0]}.")
    return CheckResult("fonts", False, "No typeface has Chinese.", _install("fonts-wqy-microhei"))


def _codecs() -> CheckResult:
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


def _body() -> CheckResult:
    return CheckResult("body", True, f"Open3D {importlib.import_module('open3d').__version__} builds the body.")


def _folders() -> CheckResult:
    from cuelens.core.faults import log_file
    from cuelens.core.folders import cache_folder, data_folder, settings_file

    for folder in (data_folder(), settings_file().parent, cache_folder(), log_file().parent):
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            nearest = next(own for own in (folder, *folder.parents) if os.path.exists(own))  # noqa: PTH110
            return CheckResult("folders", False, f"{folder}: {error.strerror}.", f"Make {nearest} a writable folder.")
    return CheckResult("folders", True, f"Studies of folders go in {data_folder()}, and errors in {log_file()}.")


def _models() -> CheckResult:
    from importlib.metadata import PackageNotFoundError, version

    from cuelens.core.inference.suggestions import suggestions_for, this_machine
    from cuelens.core.workers.downloads import HOW_TO_INSTALL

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
    from cuelens.core.inference.runner import ModelRunner
    from cuelens.core.workers.progress import ProgressReporter

    try:
        with ModelRunner() as runner:
            device = runner.process.device(ProgressReporter())
    except CueLensError as error:
        return CheckResult("models", False, str(error), "pip install --force-reinstall torch torchvision transformers")
    machine, found = this_machine(), f"torch {versions['torch']} and transformers {versions['transformers']}"
    if device == "cpu" and (machine.accelerated or machine.has_unusable_gpu):
        mend = "Install the build of torch that fits your driver: https://pytorch.org/get-started/locally"
        return CheckResult("models", False, f"{found} do not use this machine's GPU.", mend)
    return CheckResult(
        "models", True, f"{found} run on {device}. With {machine.words}, try {suggestions_for(machine)[0].name}."
    )
