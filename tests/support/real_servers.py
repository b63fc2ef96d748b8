"""Real servers, each on a free port of loopback. `make test` installs llama.cpp and Ollama into .venv/servers."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import urllib3

_STARTING = 300  # seconds


def program(name):
    """Returns the path of a server's program, and skips the test if it is not installed."""
    path = shutil.which(name, path=Path(sys.prefix, "servers", name, "bin"))
    if not path:
        pytest.skip(f"needs {name}, which `make test` installs if micromamba, mamba or conda is present")
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextlib.contextmanager
def running(command, environment, ready_url, log):
    """Waits until `ready_url` answers. Afterwards it ends the server, with the processes that the server started."""
    with (
        log.open("w") as file,
        subprocess.Popen(command, stdout=file, stderr=file, env=environment, process_group=0) as process,
    ):
        try:
            deadline = time.monotonic() + _STARTING
            while not _answers(ready_url):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextlib.contextmanager
def llama_cpp(folder, model, *flags):
    """Runs llama.cpp's server with this model, and gives its address."""
    port = free_port()
    command = [program("llama-server"), "--model", model, "--host", "127.0.0.1", "--port", str(port), "--offline"]
    command += ["--threads", "1", "--parallel", "1", *flags]
    with running(command, {"HOME": str(folder)}, f"http://127.0.0.1:{port}/health", folder / f"{port}.log"):
        yield f"http://127.0.0.1:{port}/v1"


@contextlib.contextmanager
def ollama(folder, modelfiles):
    """Runs Ollama with its cloud features off, makes a model of each Modelfile's text, and gives its address."""
    host, executable = f"127.0.0.1:{free_port()}", program("ollama")
    environment = {"HOME": str(folder), "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    with running([executable, "serve"], environment, f"http://{host}/api/version", folder / "ollama.log"):
        for name, text in modelfiles.items():
            (folder / "Modelfile").write_text(text)
            subprocess.run([executable, "create", name], cwd=folder, env=environment, check=True, capture_output=True)
        yield f"http://{host}/v1"


def _answers(url):
    try:
        return urllib3.request("GET", url, retries=False, timeout=5).status == 200
    except urllib3.exceptions.HTTPError:
        return False
