"""The `doctor` command, and its checks of what Qt needs. The other checks are in `core.diagnostics`."""

import os
import sys
from collections.abc import Iterator
from itertools import chain

import click

from cuelens.core.diagnostics import CheckResult, check_installation, check_plugins, check_system, install_advice
from cuelens.core.errors import CueLensError, first_line

from . import options
from .printing import print_json

_QT_LIBRARIES = (
    "libegl1 libgl1 libfontconfig1 libdbus-1-3 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 "
    "libxcb-shape0"
)


@click.command()
@options.as_json
def doctor(as_json: bool) -> None:
    """Check the display, OpenGL, sound, codecs, models and plug-ins, and say how to mend what is missing."""
    for result in chain(check_system(), _check_window(), check_installation(), check_plugins()):
        if as_json:
            print_json([result._asdict()])
        else:
            click.echo(f"{'ok' if result.ok else 'NO':4}{result.check:10}{result.found}")
            if result.mend:
                click.echo(f"{'':14}-> {result.mend}")


def _check_window() -> Iterator[CheckResult]:
    """Checks the display, OpenGL, sound and fonts. It opens no display itself, since Qt aborts on a bad one."""
    from cuelens.app.startup import application, check_display

    try:
        application("offscreen")
    except CueLensError as error:
        yield CheckResult("display", False, str(error), install_advice(_QT_LIBRARIES))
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
        mend = install_advice(_QT_LIBRARIES) if needs_libraries else "Log in with ssh -X. Commands need no display."
        yield CheckResult("display", False, problem, mend)
    else:
        yield CheckResult("display", True, "A window can be opened.")
    if not problem and opengl.works(os.environ.get("QT_QPA_PLATFORM", "")):
        yield CheckResult("opengl", True, "The body is drawn with OpenGL.")
    else:
        if os.environ.get("CUELENS_OPENGL") == "0":
            mend = "unset CUELENS_OPENGL"
        else:
            mend = "Mend the display." if problem else install_advice("libgl1-mesa-dri")
        yield CheckResult("opengl", False, "The body is drawn on the CPU instead.", mend)
    yield _check_sound()
    yield _check_fonts()


def _check_sound() -> CheckResult:
    try:
        from PySide6.QtMultimedia import QMediaDevices
    except ImportError as error:
        return CheckResult("sound", False, f"Clips play silently: {first_line(error)}", install_advice("libpulse0"))
    device = QMediaDevices.defaultAudioOutput()
    if device.isNull():
        mend = "Start PipeWire or PulseAudio: pulseaudio --start" if sys.platform == "linux" else "Connect one."
        return CheckResult("sound", False, "There is no sound device, so clips play silently.", mend)
    return CheckResult("sound", True, f"It plays on {device.description()}.")


def _check_fonts() -> CheckResult:
    from PySide6.QtGui import QFontDatabase

    if families := QFontDatabase.families(QFontDatabase.WritingSystem.SimplifiedChinese):
        return CheckResult("fonts", True, f"Chinese is shown, with {families[0]}.")
    return CheckResult("fonts", False, "No typeface has Chinese.", install_advice("fonts-wqy-microhei"))
