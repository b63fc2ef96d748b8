"""Getting models: from a hub of the test's own on loopback, and from the cache with no hub at all."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cuelens.core.estimating import weights
from cuelens.core.estimating.pose.model_files import DETECTOR
from cuelens.core.estimating.speech import model_files
from cuelens.core.inference.message import Message
from cuelens.core.inference.model import Model
from cuelens.core.inference.suggestions import suggestions_for
from cuelens.core.scoring.default_judge import DEFAULT_MODEL
from cuelens.core.workers import downloads
from cuelens.core.workers.errors import ModelUnavailable
from cuelens.core.workers.hardware import this_machine
from cuelens.core.workers.networks import read_config

pytestmark = pytest.mark.xdist_group("families")
COMMIT = "a" * 40


class Hub(BaseHTTPRequestHandler):
    """As the real hub does, it lists a gated model's files, and answers 401 for a private or unknown model."""

    def do_GET(self):
        self.server.paths.append(self.path)
        if "/api/models/maker/gated/tree/" in self.path:
            self._send(200, [{"type": "file", "path": "config.json", "size": 2, "oid": COMMIT}])
        elif "/api/models/maker/gated" in self.path:
            self._send(200, {"id": "maker/gated", "sha": COMMIT})
        else:
            self._send(401, {}, "GatedRepo" if "maker/gated" in self.path else "RepoNotFound")

    do_HEAD = do_GET

    def _send(self, status, body, error=None):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        if error:
            self.send_header("X-Error-Code", error)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Gives the paths that were asked for. The cache starts empty."""
    from huggingface_hub import constants

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.paths, url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield server.paths
        server.shutdown()


def test_a_gated_model_says_how_to_log_in_at_each_step(hub):
    steps = (
        lambda: downloads.missing("maker/gated"),
        lambda: downloads.fetch([downloads.HubFile("maker/gated", "config.json", 2)], lambda *_: None),
        lambda: read_config("maker/gated"),
    )
    for step in steps:
        with pytest.raises(
            ModelUnavailable, match=r"is gated\. Accept its terms at .*maker/gated.*hf auth login"
        ) as caught:
            step()
        assert "connection" not in str(caught.value)


def test_an_unknown_model_may_be_a_private_one(hub):
    with pytest.raises(ModelUnavailable, match=r"there is no such model\..*private model, log in"):
        downloads.missing("maker/unknown")


@pytest.mark.parametrize("name", [DETECTOR, DEFAULT_MODEL, *sorted(set(model_files.WHISPERS.values()))])
def test_the_models_that_cuelens_chooses_are_fetched_at_one_commit(hub, name):
    with pytest.raises(ModelUnavailable):
        downloads.missing(name)
    commit = downloads.revision_of(name)
    assert len(commit) == 40 and all(commit in path for path in hub if name in path) and commit in "".join(hub)


def test_the_segmentation_network_is_fetched_at_the_commit_that_has_its_hash(hub):
    with pytest.raises(ModelUnavailable):
        weights.fetch([model_files.SEGMENTATION])
    commit = "733a93b6473d019a773298e08cefa686894b1854"
    assert f"/onnx-community/pyannote-segmentation-3.0/resolve/{commit}/onnx/model.onnx" in hub


@pytest.fixture
def cached(hub, tmp_path):
    """A model in the cache, with its weights in shards in both formats."""
    import safetensors.torch
    import torch

    from tests.support.tiny_families import thinker

    home = tmp_path / "hub" / "models--maker--both"
    folder, (network, tokenizer) = home / "snapshots" / COMMIT, thinker()
    network.save_pretrained(folder, max_shard_size="40KB")
    tokenizer.save_pretrained(folder)
    for shard in list(folder.glob("*.safetensors")):
        torch.save(safetensors.torch.load_file(shard), shard.with_suffix(".bin"))
    index = (folder / "model.safetensors.index.json").read_text()
    (folder / "pytorch_model.bin.index.json").write_text(index.replace(".safetensors", ".bin"))
    (home / "refs").mkdir()
    (home / "refs" / "main").write_text(COMMIT)
    return folder


@pytest.mark.parametrize("absent", ["*.bin", "*.safetensors"])
def test_a_cached_model_with_an_index_for_each_format_loads_offline(cached, hub, monkeypatch, absent):
    from cuelens.core.inference.backends.local import generation

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    for shard in list(cached.glob(absent)):
        shard.unlink()
    model = Model("maker/both")
    assert downloads.missing(model.name) == []
    result = generation.ReplyGenerator(model, read_config(model.name)).answer(
        Message("Hm", new_tokens=1), lambda _: None
    )
    assert (result.details["revision"], hub) == (COMMIT, [])


def test_a_cached_model_that_lacks_a_shard_is_fetched_whatever_else_lies_beside_it(cached, hub):
    for shard in [*cached.glob("*.bin"), next(cached.glob("*.safetensors"))]:
        shard.unlink()
    (cached / "training_args.bin").touch()
    with pytest.raises(ModelUnavailable):
        downloads.missing("maker/both")
    assert any("maker/both" in path for path in hub)


@pytest.fixture
def with_driver(write, monkeypatch):
    """nvidia-smi reports a GPU of 80 GiB."""
    program = write("bin/nvidia-smi", "#!/bin/sh\necho 81920\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUELENS_DEVICE", raising=False)
    this_machine.cache_clear()
    yield
    this_machine.cache_clear()


def test_a_gpu_that_torch_cannot_use_gets_the_suggestions_for_a_cpu(with_driver, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    machine = this_machine()
    assert (machine.accelerated, suggestions_for(machine)[0].name) == (False, "SmolVLM2-500M")
    assert machine.words.endswith("no GPU that torch can use")


@pytest.mark.parametrize(
    ("device", "first"), [("", "Qwen3-VL-8B"), ("cuda:1", "Qwen3-VL-2B"), ("cpu", "SmolVLM2-500M")]
)
def test_the_suggestions_fit_the_device_that_torch_would_use(with_driver, write, monkeypatch, device, first):
    stand_in = write(
        "site/torch.py",
        "from types import SimpleNamespace as Fields\n"
        "sizes = {'cuda': 80 * 10**9, 'cuda:1': 12 * 10**9}\n"
        "cuda = Fields(get_device_properties=lambda device: Fields(total_memory=sizes[device]))\n",
    )
    monkeypatch.setenv("PYTHONPATH", str(stand_in.parent))
    monkeypatch.setenv("CUELENS_DEVICE", device)
    assert suggestions_for(this_machine())[0].name == first
