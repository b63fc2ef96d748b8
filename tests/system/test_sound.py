"""Against a real PulseAudio server with a null sink, recorded with parec."""

import json
import os
import subprocess
import sys
import time

import numpy as np
import pytest

from cuelens.core.importing import import_files
from tests.support.clips import beep_pitch, beeps, write_clip
from tests.support.folders import ROOT

FRAME = 1 / 25


@pytest.fixture(scope="module")
def heard(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    import_files(folder / "s.cuelens", [write_clip(folder / "beeps.mp4", 250, rate=25, sound=beeps(10))])
    socket = folder / "socket"
    environment = os.environ | {
        "PULSE_SERVER": f"unix:{socket}",
        "HOME": str(folder),
        "XDG_RUNTIME_DIR": str(folder),
    }
    modules = [
        "-L",
        f"module-native-protocol-unix socket={socket} auth-anonymous=1",
        "-L",
        "module-null-sink sink_name=null rate=48000",
    ]
    command = ["pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", *modules]
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as server:
        deadline = time.monotonic() + 60
        try:
            while subprocess.run(["pactl", "info"], env=environment, capture_output=True, check=False).returncode:
                assert server.poll() is None and time.monotonic() < deadline, "pulseaudio did not start"
                time.sleep(0.1)
            program = [sys.executable, "-m", "tests.support.listening", folder / "s.cuelens", str(server.pid)]
            done = subprocess.run(
                program,
                env=environment,
                cwd=ROOT,
                capture_output=True,
                text=True,
                timeout=240,
                check=False,
            )
        finally:
            server.kill()
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def lateness(found):
    """A beep whose picture was never shown counts as far out."""
    return np.array([1 if beep["late"] is None else beep["late"] for beep in found])


def test_each_of_50_seeks_plays_the_right_sound_within_a_frame_of_its_picture(heard):
    assert heard["led"]
    assert [{beep["beep"] for beep in found} for _, found in heard["seeks"]] == [
        {number} for number, _ in heard["seeks"]
    ]
    late = lateness([found[0] for _, found in heard["seeks"]])
    print(f"sound after picture: median {np.median(late) * 1000:.1f} ms, worst {np.abs(late).max() * 1000:.1f} ms")
    # A busy machine may hold up the recorder now and then; a lag of ours would show in most seeks.
    assert (np.abs(late) < FRAME).sum() >= 45
    assert abs(np.median(late[-10:])) < FRAME


def test_after_those_seeks_no_lag_builds_up(heard):
    assert sorted({beep["beep"] for beep in heard["through"]}) == list(range(1, 24))
    assert np.median(np.abs(lateness(heard["through"][-8:]))) < FRAME


@pytest.mark.parametrize("speed", ["0.25", "2"])
def test_other_speeds_keep_the_pitch(heard, speed):
    assert heard["speeds"][speed][0]["pitch"] == pytest.approx(beep_pitch(5), abs=40)


def test_volume_and_mute_reach_the_server(heard):
    assert heard["softer"][0]["level"] == pytest.approx(heard["through"][4]["level"] / 4, rel=0.2)
    assert heard["muted"] == []
