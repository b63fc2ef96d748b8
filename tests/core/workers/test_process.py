"""A worker process that is interrupted in the middle of a call."""

import os

import pytest

from cuelens.core.workers.process import WorkerPool
from cuelens.core.workers.progress import ProgressReporter

WORKER = """
from cuelens.core.workers.protocol import WorkerMain

class Echo(WorkerMain):
    def perform(self, task, request):
        self.send(status="Working")
        return task

Echo.main()
"""


def test_the_call_after_an_interrupted_one_gets_its_own_result(write, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setenv("PYTHONPATH", f"{write('echo_worker.py', WORKER).parent}", prepend=os.pathsep)
    with WorkerPool() as workers:
        worker = workers.process("echo_worker", "", needs_models=False)
        with pytest.raises(KeyboardInterrupt):
            worker.call("first", ProgressReporter(interrupt))
        assert worker.call("second", ProgressReporter()) == "second"
