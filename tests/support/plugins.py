"""Installs plug-ins into temporary folders, and has this process and its children load them afresh."""

import os
import shutil
import subprocess
import sys
import textwrap
from contextlib import contextmanager

import pytest

from cuelens.core.analysis import ANALYSES
from cuelens.core.estimating.registry import ESTIMATORS
from cuelens.core.formats.registry import READERS
from cuelens.core.inference.backends import BACKENDS
from cuelens.core.plugins import loading
from cuelens.core.tracks import TRACK_KINDS

from .clips import write_clip
from .folders import ROOT

REGISTRIES = READERS, TRACK_KINDS, ESTIMATORS, BACKENDS, ANALYSES
AIKEN = """Who waves?
A. He
B. She
ANSWER: B
VIDEO: door.mp4

Who sits?
A. He
B. She
C. Both
ANSWER: A
VIDEO: door.mp4
"""


def pip_install_example(folder):
    """Builds the example from a copy, with no network, and returns the folder that it is installed in."""
    source = shutil.copytree(ROOT / "examples" / "cuelens-example", folder / "source")
    flags = "--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir", "--no-compile"
    command = [sys.executable, "-m", "pip", "--disable-pip-version-check", "install", *flags]
    done = subprocess.run([*command, "--target", folder / "site", source], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return folder / "site"


def write_plugin(site, name, source, target="register"):
    """Writes a plug-in as pip leaves one."""
    info = site / f"{name}-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[cuelens.plugins]\n{name} = {name}:{target}\n")
    (site / f"{name}.py").write_text(textwrap.dedent(source))
    return site


@contextmanager
def installed(*sites):
    """Inside the block, the plug-ins in these folders are installed, and none has been loaded yet."""
    loading.load_plugins()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", os.pathsep.join(filter(None, [*map(str, sites), os.environ.get("PYTHONPATH")])))
        patch.setattr(sys, "path", [*sys.path, *map(str, sites)])
        patch.setattr(loading, "_loaded", None)
        for registry in REGISTRIES:
            patch.setattr(registry, "_entries", dict(registry._entries))
            patch.setattr(registry, "_guards", dict(registry._guards))
        try:
            yield
        finally:
            for module in (module for site in sites for module in site.glob("*.py")):
                sys.modules.pop(module.stem, None)


def write_example_files(folder):
    """Writes a video with files that only the example reads."""
    folder.mkdir()
    write_clip(folder / "door.mp4", 30)
    (folder / "door.labels").write_text("0.1\t0.4\twave\n0.5\t0.9\tsit\n")
    (folder / "quiz.aiken").write_text(AIKEN)
    return folder
