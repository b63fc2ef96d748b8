"""Runs one of MediaPipe's .tflite networks with LiteRT. Only the worker process imports this."""

import os
import struct
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from ai_edge_litert.tools.flatbuffer_utils import convert_object_to_bytearray

from cuelens.core.errors import first_line
from cuelens.core.media.orientation import Picture
from cuelens.core.tracks.pose import Points
from cuelens.core.workers.errors import ModelUnavailable


class LiteNetwork:
    """A .tflite network that takes one square picture.

    `output_sizes` picks its outputs, by how many numbers each has. Those of one size are taken in the file's order.
    """

    def __init__(self, path: Path, title: str, side: int, output_sizes: Sequence[int]) -> None:
        self.side = side
        try:
            content = _pruned(path.read_bytes(), output_sizes)
            self._interpreter = Interpreter(model_content=content, num_threads=_thread_count())
            self._interpreter.allocate_tensors()
        except (OSError, ValueError, RuntimeError, TypeError, IndexError, struct.error) as error:
            raise ModelUnavailable(f"{path} could not be loaded as {title}. ({first_line(error)})") from error
        tensor = self._interpreter.get_input_details()[0]
        if list(tensor["shape"]) != [1, side, side, 3] or tensor["dtype"] != np.float32:
            raise ModelUnavailable(f"{path} is not {title}: it does not take a picture {side} pixels square.")
        self._input = tensor["index"]
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def __call__(self, picture: Picture, black: float = 0.0) -> list[Points]:
        """Returns the outputs, flattened. Brightness is given to the network on a scale from `black` to 1."""
        values = picture[None] * np.float32((1 - black) / 255)
        self._interpreter.set_tensor(self._input, values + np.float32(black) if black else values)
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index).ravel() for index in self._outputs]


def _pruned(content: bytes, output_sizes: Sequence[int]) -> bytes:
    """Returns a network without the layers that only other outputs need. BlazePose spends half its time on those."""
    if content[4:8] != b"TFL3":
        raise ValueError("it is not a .tflite file")
    model = schema.ModelT.InitFromPackedBuf(content, 0)
    graph = model.subgraphs[0]
    by_size = defaultdict(list)
    for output in graph.outputs:
        by_size[int(np.prod(graph.tensors[output].shape))].append(output)
    if any(len(by_size[size]) < output_sizes.count(size) for size in output_sizes):
        raise ValueError("it is another kind of network")
    graph.outputs = [by_size[size].pop(0) for size in output_sizes]
    needed_tensors, needed_operators = set(graph.outputs), []
    for operator in reversed(graph.operators):
        if needed_tensors.intersection(operator.outputs):
            needed_operators.append(operator)
            needed_tensors.update(operator.inputs)
    graph.operators = needed_operators[::-1]
    model.signatureDefs = None
    return bytes(convert_object_to_bytearray(model))


def _thread_count() -> int:
    """Returns at most 4: these networks are too small to gain from more, and the video's decoder needs some."""
    setting = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(4, int(setting) if setting.isdecimal() else (os.cpu_count() or 1) // 2))
