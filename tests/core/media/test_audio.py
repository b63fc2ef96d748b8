import numpy as np
import pytest

from cuelens.core.errors import never_cancelled
from cuelens.core.media import VideoReader, audio
from tests.support.clips import beep_pitch, beeps, pitch_of, write_clip


def listen(path, start, seconds, speed=1.0):
    with VideoReader(path) as reader:
        blocks = audio.stream_samples(path, reader.index.origin + start, speed)
    heard = []
    while sum(map(len, heard)) < seconds * audio.RATE:
        heard.append(next(blocks))
    blocks.close()
    return np.concatenate(heard)[: round(seconds * audio.RATE), 0].astype(float)


def first_beep(heard, length=2400):
    onset = int(np.argmax(np.abs(heard) > 3000))
    return onset / audio.RATE, pitch_of(heard[onset : onset + length])


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.mp4", {}),
        ("a.ts", {}),
        ("a.webm", {"codec": "libvpx-vp9", "sound_codec": "libopus"}),
        ("late.mkv", {"times": [5 + n / 30 for n in range(120)], "sound_start": 5}),
        ("late.mp4", {"times": [5 + n / 30 for n in range(120)], "sound_start": 5}),
    ],
)
@pytest.mark.parametrize("number", [1, 4, 9])
def test_sound_lines_up_with_the_first_picture_after_a_seek(tmp_path, name, settings, number):
    path = write_clip(tmp_path / name, sound=beeps(4), **settings)
    delay, pitch = first_beep(listen(path, number * 0.4 - 0.15, 0.3))
    assert delay == pytest.approx(0.15, abs=0.004)
    assert pitch == pytest.approx(beep_pitch(number), abs=20)


def test_sound_that_starts_late_or_ends_early_is_padded_with_silence(tmp_path):
    heard = listen(write_clip(tmp_path / "a.mkv", sound=beeps(1), sound_start=1.5), 0, 4)
    assert first_beep(heard)[0] == pytest.approx(1.5, abs=0.004)
    assert not heard[3 * audio.RATE :].any()


@pytest.mark.parametrize("speed", [0.25, 0.5, 2, 4])
def test_another_speed_keeps_the_pitch_and_changes_the_length(tmp_path, speed):
    tone = 0.5 * np.sin(2 * np.pi * 440 * np.arange(96_000) / 48_000).astype(np.float32)
    heard = listen(write_clip(tmp_path / "a.mp4", sound=tone), 0, 3 / speed, speed)
    assert pitch_of(heard[2000:18000]) == pytest.approx(440, abs=4)
    assert np.flatnonzero(np.abs(heard) > 3000)[-1] / audio.RATE * speed == pytest.approx(2, abs=0.1)


def test_the_waveform_is_loud_where_the_beeps_are(tmp_path):
    peaks = audio.waveform(write_clip(tmp_path / "a.mp4", sound=beeps(4)), 0, 4, never_cancelled).reshape(10, 80)
    assert peaks[:, 2:14].min() > 0.25
    assert peaks[:, 24:72].max() < 0.03
