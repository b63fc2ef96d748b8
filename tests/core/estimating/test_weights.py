"""Fetching a network's file, from a server of the test's own."""

import hashlib
import io
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cuelens.core.errors import Cancelled
from cuelens.core.estimating.weights import Weights, WheelSource, download_size, fetch
from cuelens.core.workers.errors import ModelUnavailable

NAME = "Maker-1.0-py3-none-any.whl"


def wheel_bytes(content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("maker/a.bin", content)
        archive.writestr("maker/b.bin", b"second")
    return packed.getvalue()


@pytest.fixture
def published(tmp_path, write, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    wheel = write(f"site/{NAME}", wheel_bytes(b"first"))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=wheel.parent)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        source = WheelSource(f"http://127.0.0.1:{server.server_port}/{NAME}", wheel.stat().st_size)
        contents = {"a.bin": b"first", "b.bin": b"second"}
        yield wheel, [Weights(n, hashlib.sha256(c).hexdigest(), source, f"maker/{n}") for n, c in contents.items()]
        server.shutdown()


def test_one_download_serves_all_its_files_and_is_not_needed_again(published):
    (wheel, wanted), reports = published, []
    size = wheel.stat().st_size
    assert download_size(wanted) == size
    files = fetch(wanted, progress=lambda *counts: reports.append(counts))
    assert ([path.read_bytes() for path in files.values()], reports) == ([b"first", b"second"], [(size, size)])
    wheel.unlink()
    assert (download_size(wanted), fetch(wanted)) == (0, files)


def test_a_file_with_another_hash_is_refused_and_not_kept(published, tmp_path):
    wheel, wanted = published
    wheel.write_bytes(wheel_bytes(b"altered"))
    with pytest.raises(ModelUnavailable, match=r"its maker/a\.bin is not the file that CueLens was tested with"):
        fetch(wanted)
    assert not list((tmp_path / "cache").rglob("*.bin"))


def test_a_kept_file_that_has_gone_bad_is_fetched_again(published):
    _, wanted = published
    fetch(wanted)["a.bin"].write_bytes(b"fir")
    assert fetch(wanted)["a.bin"].read_bytes() == b"first"


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:60])])
def test_a_failed_download_says_how_to_do_without(published, damage):
    wheel, wanted = published
    damage(wheel)
    with pytest.raises(ModelUnavailable, match=rf"{NAME}: it could not be fetched.*--weights"):
        fetch(wanted)


def test_a_cancelled_download_keeps_nothing(published):
    def stop(*_):
        raise Cancelled

    with pytest.raises(Cancelled):
        fetch(published[1], progress=stop)
    assert download_size(published[1]) > 0


def test_the_users_folder_may_hold_the_files_or_the_wheel_for_any_platform(published, write, tmp_path):
    wheel, wanted = published
    retrained = write("mine/a.bin", b"retrained")
    wheel.rename(retrained.parent / "maker-1.0-cp312-cp312-macosx_11_0_arm64.whl")
    assert download_size(wanted, retrained.parent) == 0
    assert [path.read_bytes() for path in fetch(wanted, retrained.parent).values()] == [b"retrained", b"second"]
    with pytest.raises(ModelUnavailable, match="no such folder of weights"):
        fetch(wanted, tmp_path / "nowhere")
