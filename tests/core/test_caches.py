"""What is kept to save work never stands in for a file that has changed, and can always be deleted."""

import os
import random
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest

from cuelens.core import disk_cache
from cuelens.core.block_file import BlockFile
from cuelens.core.disk_cache import DiskCache
from cuelens.core.errors import FileError
from cuelens.core.media import VideoReader, recording
from cuelens.core.media.recording import RecordingCache
from cuelens.core.tracks import read_pose
from cuelens.core.tracks.readers import numpy_pose
from tests.support.clips import beeps, number_on, write_clip
from tests.support.studies import NAMES, squatting

pytestmark = pytest.mark.usefixtures("old_files")


def counted(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: (calls.append(given), real(*given))[1])
    return calls


def test_a_block_file_gives_the_files_own_bytes_in_few_accesses_that_its_readers_share(write, monkeypatch):
    chance = random.Random(0)
    path, accesses = write("a.bin", content := chance.randbytes(5_000_001)), counted(monkeypatch, BlockFile, "_read")
    with BlockFile(path) as file:
        assert b"".join(iter(lambda: file.read(32_768), b"")) == content
    assert len(accesses) == 4
    with BlockFile(path) as file:
        for start, length in ((chance.randrange(5_100_000), chance.randrange(1_200_000)) for _ in range(30)):
            assert (file.seek(start), file.read(length)) == (start, content[start : start + length])
        assert file.seek(-1, os.SEEK_END) == 5_000_000
    assert len(accesses) == 4


def test_a_file_that_is_written_again_is_read_again_even_with_its_old_size_and_date(write, monkeypatch):
    monkeypatch.setattr("cuelens.core.block_file._SETTLING_SECONDS", 2.0)
    for content in (b"one", b"two", b"six"):
        os.utime(path := write("a.bin", content), (1, 1))
        with BlockFile(path) as file:
            assert file.read() == content


def test_a_disk_that_fails_is_not_taken_for_a_video_that_is_cut_off(tmp_path, monkeypatch):
    path, real = write_clip(tmp_path / "a.mkv"), BlockFile._read

    def fail_halfway(file, start, length):
        if start > path.stat().st_size // 2:
            raise FileError(path, "input/output error.")
        return real(file, start, length)

    with monkeypatch.context() as patched:
        patched.setattr("cuelens.core.block_file._BLOCK_BYTES", 256)
        patched.setattr("cuelens.core.block_file._CACHED_BLOCKS", 0)
        patched.setattr("cuelens.core.media.container._BUFFER", 256)
        patched.setattr(BlockFile, "_read", fail_halfway)
        with pytest.raises(FileError, match=r"a\.mkv: input/output error"):
            RecordingCache().open(path)
    assert len(RecordingCache().open(path).index.times) == 120


def test_a_video_is_read_through_once_until_it_changes(tmp_path, monkeypatch):
    path = write_clip(tmp_path / "a.mp4", sound=beeps(4), prepare=lambda video: video.set_display_rotation(90))
    scans = counted(monkeypatch, recording, "build_index")
    first, again = RecordingCache().open(path), RecordingCache().open(path)
    assert (len(scans), again.has_sound, again.duration) == (1, True, 4)
    np.testing.assert_equal(vars(again.index), vars(first.index))
    with VideoReader(path, index=again.index) as reader:
        assert number_on(np.rot90(reader.frame(77), -1)) == 77
    write_clip(path, 50)
    assert (len(RecordingCache().open(path).index.times), len(scans)) == (50, 2)


def test_threads_that_want_one_video_read_it_through_once(tmp_path, monkeypatch):
    path, recordings, found = write_clip(tmp_path / "a.mp4"), RecordingCache(), []
    scans = counted(monkeypatch, recording, "build_index")
    threads = [threading.Thread(target=lambda: found.append(recordings.open(path))) for _ in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    assert (len(scans), found) == (1, found[:1] * 4)


@pytest.mark.parametrize("harm", ["emptied", "cut", "noise", "not a folder"])
def test_a_damaged_cache_is_only_a_miss(tmp_path, monkeypatch, harm):
    monkeypatch.setattr(disk_cache, "cache_folder", lambda: tmp_path / "cache")
    RecordingCache().open(path := write_clip(tmp_path / "a.mp4"))
    (kept,) = (tmp_path / "cache").rglob("*.npz")
    kept.write_bytes({"cut": kept.read_bytes()[:900], "noise": b"noise" * 99}.get(harm, b""))
    if harm == "not a folder":
        shutil.rmtree(tmp_path / "cache")
        (tmp_path / "cache").touch()
    assert len(RecordingCache().open(path).index.times) == 120


def test_a_full_cache_drops_what_was_used_longest_ago(tmp_path, monkeypatch):
    monkeypatch.setattr(disk_cache, "cache_folder", lambda: tmp_path)
    cache = DiskCache("words", ".txt", 30)
    for age, word in enumerate("abc", 1):
        cache.store(word, lambda path, age=age: (path.write_text("0123456789"), os.utime(path, (age, age))))
    assert cache.load("a", Path.read_text)
    cache.store("d", lambda path: path.write_text("0123456789"))
    assert [word for word in "abcd" if cache.load(word, Path.read_text)] == ["a", "c", "d"]


def test_a_long_pose_is_read_once_and_then_by_window(tmp_path, monkeypatch):
    monkeypatch.setattr("cuelens.core.tracks.readers.by_ending._LONG_BYTES", 1000)
    track = squatting(np.arange(600) / 60)
    np.savez_compressed(path := tmp_path / "a.npz", joints=track.joints * 100, joint_names=NAMES, fps=60)
    (whole,), reads = read_pose(path), counted(monkeypatch, numpy_pose, "open_arrays")
    for start in (2.0, 0.5, 2.0):
        (part,) = read_pose(path, (start, start + 1))
        rows = slice(round(60 * start) - 1, round(60 * start) + 61)
        assert np.array_equal(part.times, whole.times[rows]) and np.array_equal(part.joints, whole.joints[rows])
        assert (part.names, part.units, part.up, part.by_index) == (NAMES, "cm", "z", False)
    assert len(reads) == 1
    assert read_pose(path, (2, 3), units="mm")[0].joints == pytest.approx(part.joints / 10)
    np.savez(path, joints=track.joints)  # with no rate, its times are not known until it is put on a video's clock
    assert [len(read_pose(path, (2, 3))[0].times) for _ in range(2)] == [600, 600]
