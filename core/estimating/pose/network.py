"""A .tflite network that takes one square picture, run by LiteRT."""

import os
import struct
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


class Network:
    def __init__(self, path: Path, kind: str, side: int, sizes: Sequence[int]) -> None:
        """`sizes` picks the outputs that are wanted, by how many numbers each holds."""
        self.side = side
        try:
            content = _pruned(path.read_bytes(), sizes)
            self._interpreter = Interpreter(model_content=content, num_threads=_threads())
            self._interpreter.allocate_tensors()
        except (OSError, ValueError, RuntimeError, TypeError, IndexError, struct.error) as error:
            raise ModelUnavailable(f"{path} could not be loaded as {kind}. ({first_line(error)})") from error
        taken = self._interpreter.get_input_details()[0]
        if list(taken["shape"]) != [1, side, side, 3] or taken["dtype"] != np.float32:
            raise ModelUnavailable(f"{path} is not {kind}: it does not take a picture {side} pixels square.")
        self._input = taken["index"]
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def __call__(self, picture: Picture, black: float = 0.0) -> list[Points]:
        """The outputs, flat. Brightness is given to the network from `black` to 1."""
        values = picture[None] * np.float32((1 - black) / 255)
        self._interpreter.set_tensor(self._input, values + np.float32(black) if black else values)
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index).ravel() for index in self._outputs]


def _pruned(content: bytes, sizes: Sequence[int]) -> bytes:
    """Without the layers that only other outputs need. BlazePose spends half its time on those."""
    if content[4:8] != b"TFL3":
        raise ValueError("it is not a .tflite file")
    model = schema.ModelT.InitFromPackedBuf(content, 0)
    graph = model.subgraphs[0]
    by_size = {int(np.prod(graph.tensors[output].shape)): output for output in graph.outputs}
    if not by_size.keys() >= set(sizes):
        raise ValueError("it is another kind of network")
    graph.outputs = [by_size[size] for size in sizes]
    needed, kept = set(graph.outputs), []
    for operator in reversed(graph.operators):
        if needed.intersection(operator.outputs):
            kept.append(operator)
            needed.update(operator.inputs)
    graph.operators = kept[::-1]
    model.signatureDefs = None
    return bytes(convert_object_to_bytearray(model))


def _threads() -> int:
    """These networks are too small to gain from many threads, and the video's decoder needs some."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(4, int(asked) if asked.isdecimal() else (os.cpu_count() or 1) // 2))
