import pytest

from cuelens.core.importing import import_files
from cuelens.core.tracks.estimates import EstimateLabel
from cuelens.core.tracks.kinds.lip_sync import SoundDelay, SyncDoubt
from tests.support.footage import measured
from tests.support.voices import frames_of, voiced, write_sound

SPEECH = "WEBVTT\n\n00:00.000 --> 00:03.000\n<v Ana>Hi\n\n00:03.000 --> 00:04.000\n<v Bo>Hello\n"


def test_the_fields_are_of_whoever_speaks_most_and_follow_the_turns(tmp_path, path, write):
    sound = write_sound(tmp_path / "clip.wav", [0] * 64_000)
    voiced(tmp_path / "clip.voice.h5", frames_of((0, 1, 100), (2, 3, 100), (3, 4, 200)))
    SoundDelay(0, 4, -120).write(tmp_path / "clip.sync.h5", EstimateLabel("an-eye", by="sync"))
    import_files(path, [write("q.csv", f"id,video,question,answer\n1,{sound.name},Who?,Ana\n")])

    def fields():
        (values,) = measured(path).values()
        return [values[f"clip_{name}"] for name in ("pitch", "pitch_range", "speaking_rate", "pausing", "sound_delay")]

    assert fields()[1] == 12  # two voices, an octave apart
    write("clip.vtt", SPEECH)
    assert fields() == [100, 0, pytest.approx(4.8, abs=0.3), 0.25, -120]
    SoundDelay(0, 4, -120, SyncDoubt.WEAK_MATCH).write(tmp_path / "clip.sync.h5", EstimateLabel("an-eye", by="sync"))
    assert fields()[-1] is None
