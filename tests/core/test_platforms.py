"""What other systems need: Windows's rule against replacing an open file, and a new enough glibc."""

import os
import platform
import re
import sys
import threading
from importlib.metadata import distribution

import numpy as np
import psutil
import pytest

from cuelens.core import diagnostics
from cuelens.core.errors import FileError
from cuelens.core.records import Clip, TrackFile, Turn
from cuelens.core.tracks import read_pose, read_speech, write_pose
from cuelens.core.tracks.clip_tracks import load_tracks
from cuelens.core.tracks.readers.by_ending import write_speech
from tests.support.folders import ROOT
from tests.support.studies import NAMES, squatting

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads what this process has open or mapped")


def is_held(path):
    process = psutil.Process()
    return str(path) in {file.path for file in (*process.open_files(), *process.memory_maps())}


@pytest.fixture
def windows(monkeypatch):
    """Replacing fails while either file is open or mapped. Gives an event that is set when it has failed."""
    refused, replace = threading.Event(), os.replace

    def replace_unless_held(source, target):
        if is_held(source) or is_held(target):
            refused.set()
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", replace_unless_held)
    return refused


def test_tracks_that_are_shown_hold_no_file_so_each_can_be_replaced(tmp_path, windows):
    person = squatting(np.arange(60) / 30)
    pose, array, speech = (tmp_path / name for name in ("pose.h5", "pose.npz", "speech.vtt"))
    write_pose(pose, [person])
    np.savez(array, joints=person.joints, joint_names=NAMES, fps=30)
    np.save(tmp_path / "bare.npy", person.joints)
    write_speech(speech, [Turn(0, 1, "Ana", "Hello")], None, "talk")
    files = [TrackFile("speech", speech), *(TrackFile("pose", path) for path in (pose, array, tmp_path / "bare.npy"))]
    shown = load_tracks(Clip(1, "talk", (), tuple(files), duration=1.0), None)
    assert (len(shown.people), len(shown.turns)) == (3, 1)
    assert not any(is_held(file.path) for file in files)
    write_pose(pose, [person, person])
    write_speech(speech, [Turn(0, 1, "Bo", "Bye")], None, "talk")
    assert (len(read_pose(pose)), read_speech(speech)[0].speaker, windows.is_set()) == (2, "Bo", False)


def test_a_track_that_is_being_read_is_replaced_once_the_reader_is_done(tmp_path, windows):
    pose, person = tmp_path / "pose.h5", squatting(np.arange(9) / 30)
    write_pose(pose, [person])
    with pose.open("rb") as reader:
        closer = threading.Thread(target=lambda: windows.wait(60) and reader.close())
        closer.start()
        write_pose(pose, [person, person])
        closer.join()
    assert windows.is_set() and len(read_pose(pose)) == 2


def test_a_track_that_stays_open_elsewhere_is_kept_and_the_error_says_so(tmp_path, windows, monkeypatch):
    monkeypatch.setattr("cuelens.core.folders._REPLACE_PAUSES", (0, 0))
    pose, person = tmp_path / "pose.h5", squatting(np.arange(9) / 30)
    write_pose(pose, [person])
    with pose.open("rb"), pytest.raises(FileError, match=r"cannot be written .*Access is denied"):
        write_pose(pose, [person, person])
    assert (len(read_pose(pose)), list(tmp_path.iterdir())) == (1, [pose])


@pytest.mark.skipif(platform.machine() not in diagnostics.OLDEST_GLIBC, reason="no oldest glibc is stated here")
def test_the_stated_glibc_is_the_one_that_qts_wheels_need():
    tags = distribution("PySide6-Essentials").read_text("WHEEL")
    needed = min((2, int(minor)) for minor in re.findall(r"manylinux_2_(\d+)", tags))
    assert diagnostics.OLDEST_GLIBC[platform.machine()] == needed
    assert f"glibc 2.{needed[1]}" in (ROOT / "docs" / "installing.md").read_text()


@pytest.mark.parametrize(("version", "ok"), [("2.31", False), ("2.34", True), ("2.4", False)])
def test_doctor_compares_the_systems_glibc_with_the_oldest_that_works(monkeypatch, version, ok):
    monkeypatch.setattr(platform, "libc_ver", lambda: ("glibc", version))
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    finding = next(finding for finding in diagnostics.check_system() if finding.check == "glibc")
    assert (finding.ok, bool(finding.mend)) == (ok, not ok)
    assert finding.found == f"This system has glibc {version}, and CueLens needs 2.34 or later."
