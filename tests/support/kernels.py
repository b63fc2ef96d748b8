"""A real Jupyter kernel, in which a test runs a notebook's cells one at a time."""

import sys
from contextlib import contextmanager

from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpec


class Kernel:
    def __init__(self, manager):
        self.manager, self._client = manager, manager.blocking_client()
        self._client.start_channels()
        self._client.wait_for_ready(120)

    def run(self, cell):
        """Returns what the cell displays, by its media types. An error or a warning fails the test."""
        messages = []
        reply = self._client.execute_interactive(cell, output_hook=messages.append, timeout=120)["content"]
        assert reply["status"] == "ok", "\n".join(reply["traceback"])
        contents = [message["content"] for message in messages]
        assert [content for content in contents if "traceback" in content or content.get("name") == "stderr"] == []
        return next((content["data"] for content in reversed(contents) if "data" in content), {})

    def value(self, expression):
        return eval(self.run(expression)["text/plain"])

    def close(self):
        self._client.stop_channels()
        if self.manager.has_kernel:
            self.manager.shutdown_kernel()


@contextmanager
def kernel_in(folder, environment):
    """The kernel runs this Python, whatever kernels the user has installed, and speaks through files, not ports."""
    manager = KernelManager(transport="ipc", connection_file=str(folder / "kernel.json"), ip=str(folder / "k"))
    manager._kernel_spec = KernelSpec(argv=[sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"])
    manager.start_kernel(cwd=folder, env=environment | {"IPYTHONDIR": str(folder / "ipython")})
    try:
        kernel = Kernel(manager)
    except BaseException:
        manager.shutdown_kernel(now=True)
        raise
    try:
        yield kernel
    finally:
        kernel.close()
