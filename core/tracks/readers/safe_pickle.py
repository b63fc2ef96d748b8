"""Reads the plain data and number arrays in a pickle.

Python's unpickler is not used. The file's instructions are only listed, and nothing that they name is imported or
called: the few names that NumPy writes stand for the functions below, and any other is refused.
"""

import pickletools
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from cuelens.core.errors import FileError


class _NotPlainData(Exception):
    """Names what the pickle holds that is not plain data."""


@dataclass
class _PendingArray:
    """An array or its type, which a pickle makes in two steps."""

    value: Any = None


def _dtype(code: str, *_: object) -> _PendingArray:
    if not re.fullmatch(r"[fiub][1248]", code):
        raise _NotPlainData("an array of something other than numbers")
    return _PendingArray(np.dtype(code))


@cache
def _as_bytes(text: str) -> bytes:
    """The result is cached while a file is read, since a pickle can use one long text any number of times."""
    return text.encode("latin-1")


def _array(data: bytes | str, dtype: _PendingArray, shape: tuple[int, ...], order: Any) -> np.ndarray:
    if not isinstance(dtype.value, np.dtype):
        raise TypeError("an array has no type")
    data = _as_bytes(data) if isinstance(data, str) else data
    return np.frombuffer(data, dtype.value).reshape(shape, order=order)  # a view, so no larger than the file


_ALLOWED: dict[str, Callable[..., object]] = {
    "numpy.ndarray": lambda: None,  # only ever an argument
    "numpy.dtype": _dtype,
    "numpy.core.multiarray._reconstruct": lambda *_: _PendingArray(),
    "numpy.core.multiarray.scalar": lambda dtype, data: _array(data, dtype, (), "C").item(),
    "numpy.core.numeric._frombuffer": _array,  # protocol 5
    "_codecs.encode": lambda text, _: text,  # protocol 2 writes bytes as text
}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_LITERAL = re.compile(r"BININT[12]?|LONG1|BINFLOAT|(SHORT_)?BIN(UNICODE|BYTES)8?|BYTEARRAY8")


def read_dict(path: Path) -> dict[str, Any]:
    """Returns the dictionary in a pickle, or an empty one if it holds something else.

    Pass a value that may be an array through `unwrap_array`. The values are not walked here, as they can be cyclic.
    """
    machine = _PickleMachine()
    try:
        for instruction, argument, _ in pickletools.genops(path.read_bytes()):
            machine.follow(instruction.name, argument)
        (value,) = machine.stack
    except OSError as error:
        raise FileError.from_os(path, error) from error
    except _NotPlainData as error:
        raise FileError(path, f"it holds {error}. Only numbers are read from a pickle; nothing was run.") from error
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, DeprecationWarning) as error:
        raise FileError(path, "the pickle is cut off or damaged.") from error
    finally:
        _as_bytes.cache_clear()
    return value if isinstance(value, dict) else {}


def unwrap_array(value: object) -> object:
    """Returns the array that a value of `read_dict` stands for. Any other value is returned as it is."""
    return value.value if isinstance(value, _PendingArray) else value


class _PickleMachine:
    """Follows the few pickle instructions that make plain data, on a stack as the unpickler does."""

    def __init__(self) -> None:
        self.stack: list[Any] = []
        self._marks: list[int] = []
        self._memo: dict[int, Any] = {}

    def follow(self, name: str, argument: Any) -> None:
        stack = self.stack
        match name:
            case "MEMOIZE" | "BINPUT" | "LONG_BINPUT":
                self._memo[len(self._memo) if argument is None else argument] = stack[-1]
            case "BINGET" | "LONG_BINGET":
                stack.append(self._memo[argument])
            case "REDUCE":
                function, arguments = self._take(2)
                stack.append(function(*arguments))
            case "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3":
                stack.append(tuple(self._take(int(name[5:] or 0))))
            case "MARK":
                self._marks.append(len(stack))
            case "EMPTY_LIST" | "EMPTY_DICT":
                stack.append([] if name == "EMPTY_LIST" else {})
            case "APPEND" | "APPENDS":
                items = self._take(1 if name == "APPEND" else 0)
                stack[-1].extend(items)
            case "SETITEM" | "SETITEMS":
                items = self._take(2 if name == "SETITEM" else 0)
                pairs = zip(items[::2], items[1::2], strict=True)
                stack[-1].update(pair for pair in pairs if isinstance(pair[0], str))
            case "GLOBAL" | "STACK_GLOBAL":
                named = ".".join(argument.split(" ") if name == "GLOBAL" else self._take(2))
                if not (allowed := _ALLOWED.get(named.replace("numpy._core.", "numpy.core."))):
                    raise _NotPlainData(f"the Python object {named[:80]!r}")
                stack.append(allowed)
            case "BUILD":
                self._build(*self._take(1))
            case "PROTO" | "FRAME" | "STOP":
                pass
            case _ if name in _CONSTANTS or _LITERAL.fullmatch(name):
                stack.append(_CONSTANTS.get(name, argument))
            case _:
                raise _NotPlainData(f"the instruction {name}")

    def _take(self, count: int) -> list[Any]:
        """Removes and returns the top of the stack: this many items, or for 0 all since the last mark."""
        start = len(self.stack) - count if count else self._marks.pop()
        taken = self.stack[start:]
        del self.stack[start:]
        return taken

    def _build(self, state: tuple[Any, ...]) -> None:
        """Completes the pending array or type on top of the stack."""
        pending = self.stack[-1]
        if pending.value is None:
            _, shape, dtype, by_column, data = state
            pending.value = _array(data, dtype, shape, "F" if by_column is True else "C")
        else:
            pending.value = pending.value.newbyteorder(state[1])
