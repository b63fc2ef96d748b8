"""Works out a function's version: a short digest that changes when the function is edited.

It covers the code, and the values that the code can reach: defaults, closures, global names, a partial's arguments and
an object's attributes. The user's own helpers and classes are followed. Of a library's object it covers the class, the
plain settings and the weights. Files that the function reads, and servers that it calls, cannot be seen.
"""

import dataclasses
import dis
import hashlib
import re
import sys
import sysconfig
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import cache, partial
from numbers import Number
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

_PLAIN = (str, bytes, Number, type(None), np.generic, Enum, PurePath, range)
_USES_GLOBAL = ("LOAD_GLOBAL", "LOAD_NAME")
_DEEPEST = 40
_SAMPLED_VALUES = 100_000  # of one array
_SAMPLED_WEIGHTS = 256  # of one tensor, which training changes throughout
# What a value was before a function changed it by running, by the value's name and its digest afterwards. A counter, a
# log or a cache that a function keeps is thereby no edit. It holds only digests, and outlives a study's closing.
_before_running: dict[tuple[str, str], str] = {}


class FunctionState:
    """A digest of each part of a function, as it is now."""

    def __init__(self, function: object) -> None:
        self._function = function
        self._parts = _PartReader(function).parts

    @property
    def version(self) -> str:
        parts = ((name, _before_running.get((name, digest), digest)) for name, digest in self._parts.items())
        return _digest(sorted(part for part in parts if part[1]))[:8]

    def note_own_changes(self) -> None:
        """Records that what has changed since this was made was the function's own doing."""
        for name, digest in _PartReader(self._function).parts.items():
            before = self._parts.get(name, "")
            if digest != before:
                _before_running[name, digest] = _before_running.get((name, before), before)


class _PartReader:
    """Reads all that a function can reach, as one part for each variable and attribute of the user's own code."""

    def __init__(self, function: object) -> None:
        self.parts: dict[str, str] = {}
        self._seen: dict[int, tuple[object, str]] = {}  # the value is kept, so that its id is not used again
        self._add("function", function, 0)

    def _add(self, name: str, value: object, depth: int) -> None:
        self.parts[name] = self._digest_of(name, value, depth + 1)

    def _digest_of(self, name: str, value: object, depth: int) -> str:
        if issubclass(type(value), _PLAIN):
            return _digest(value)
        if id(value) not in self._seen:
            self._seen[id(value)] = value, type(value).__qualname__  # for what refers back to it
            if depth < _DEEPEST:
                with suppress(Exception):  # a proxy or a lazy object may refuse to be read, and is known by its class
                    content = self._content(name, value, depth)
                    self._seen[id(value)] = value, _digest([type(value).__qualname__, content])
        return self._seen[id(value)][1]

    def _content(self, name: str, value: Any, depth: int) -> object:
        def digests(values: Any) -> list[str]:
            return [self._digest_of(f"{name}[{place}]", each, depth + 1) for place, each in enumerate(values)]

        if isinstance(value, FunctionType):
            return self._function_content(name, value, depth)
        if isinstance(value, CodeType):
            return value.co_code, value.co_names, value.co_varnames, value.co_exceptiontable, digests(value.co_consts)
        if isinstance(value, MethodType):
            return digests([value.__func__, value.__self__])
        if isinstance(value, partial):
            return digests([value.func, value.args, value.keywords])
        if isinstance(value, staticmethod | classmethod | property):
            return digests([value.fget if isinstance(value, property) else value.__func__])
        if isinstance(value, ModuleType):
            return value.__name__
        if isinstance(value, type):
            return self._class_content(name, value, depth)
        if isinstance(value, re.Pattern):
            return value.pattern, value.flags
        if isinstance(value, np.ndarray):
            sample = value.flat[:: 1 + value.size // _SAMPLED_VALUES]
            return value.shape, digests(sample) if value.dtype.hasobject else hashlib.sha256(sample.tobytes()).digest()
        if isinstance(value, tuple):
            return digests(value)
        if isinstance(value, dict | list | deque | set | frozenset):
            # Items come and go, so their parts count as the collection's own.
            known = len(self.parts)
            items = digests([*value, *value.values()] if isinstance(value, dict) else list(value))
            inner = [self.parts.popitem()[1] for _ in range(len(self.parts) - known)]
            return sorted(items + inner) if isinstance(value, set | frozenset) else items + inner
        if _is_own(type(value).__module__) or isinstance(value, SimpleNamespace) or dataclasses.is_dataclass(value):
            for attribute, held in _attributes(value).items():
                self._add(f"{name}.{attribute}", held, depth)
            return digests([type(value)])
        return digests(_library_content(value))

    def _function_content(self, name: str, function: FunctionType, depth: int) -> object:
        code = function.__code__
        for variable, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # it has no value yet
                self._add(f"{name}/{variable}", cell.cell_contents, depth)
        if not _is_own(function.__globals__.get("__name__")):
            return function.__module__, function.__qualname__
        used, space = sorted(set(_names_in(code))), function.__globals__
        variables = {each: space[each] for operation, each in used if operation in _USES_GLOBAL and each in space}
        imported = [sys.modules.get(each) for operation, each in used if operation == "IMPORT_NAME"]
        for module in (*variables.values(), *_cell_values(function), *imported):
            if type(module) is ModuleType and _is_own(module.__name__):
                variables |= {
                    f"{module.__name__}.{each}": vars(module)[each] for _, each in used if each in vars(module)
                }
        for variable, value in variables.items():
            self._add(f"{name}/{variable}", value, depth)
        self._add(f"{name} defaults", (function.__defaults__, function.__kwdefaults__), depth)
        return self._digest_of(name, code, depth)

    def _class_content(self, name: str, of: type, depth: int) -> object:
        for base in of.__mro__:
            if _is_own(base.__module__):
                for attribute, held in list(vars(base).items()):
                    if isinstance(held, FunctionType) or not attribute.startswith(("__", "_abc_")):
                        self._add(f"{name}:{base.__name__}.{attribute}", held, depth)
        return of.__qualname__


def _library_content(value: Any) -> Iterator[object]:
    """Yields what tells a library's object from another of its class, leaving out its inner workings."""
    if hasattr(type(value), "state_dict") and hasattr(type(value), "parameters"):  # a torch module
        for tensor in value.state_dict().values():
            yield _sampled_weights(tensor)
    elif hasattr(type(value), "detach"):
        yield _sampled_weights(value)
    elif hasattr(type(value), "to_numpy") and hasattr(type(value), "index"):  # a pandas table or column
        yield from (value.to_numpy(), value.index.to_numpy())
    for attribute, held in sorted(_attributes(value).items()):
        is_setting = isinstance(held, (*_PLAIN, np.ndarray)) and not attribute.startswith("_")
        if is_setting or attribute in ("__wrapped__", "generation_config") or hasattr(type(held), "state_dict"):
            yield from (attribute, held)


def _sampled_weights(tensor: Any) -> object:
    try:
        flat = tensor.detach().flatten()
        return flat[:: 1 + len(flat) // _SAMPLED_WEIGHTS].float().cpu().numpy()
    except (AttributeError, NotImplementedError, OSError, RuntimeError, TypeError):  # it is packed, or is no tensor
        return None


def _attributes(value: object) -> Mapping[str, object]:
    members = (item for base in type(value).__mro__ if "__slots__" in vars(base) for item in vars(base).items())
    slots = [name for name, member in members if isinstance(member, MemberDescriptorType)]
    return {name: getattr(value, name, None) for name in slots} | dict(getattr(value, "__dict__", {}))


def _cell_values(function: FunctionType) -> Iterator[object]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):
            yield cell.cell_contents


def _names_in(code: CodeType) -> Iterator[tuple[str, str]]:
    """Yields each operation that uses a name other than a local variable's, with that name."""
    yield from ((step.opname, step.argval) for step in dis.get_instructions(code) if step.opcode in dis.hasname)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _is_own(module: object) -> bool:
    """Returns whether a module is the user's own, and not part of Python, of CueLens or of an installed library."""
    package = str(module).partition(".")[0]
    if package == "cuelens" or package in sys.stdlib_module_names:
        return False
    file = getattr(sys.modules.get(package), "__file__", None)
    return package == "__main__" or file is None or not _is_installed(file)


@cache
def _is_installed(file: str) -> bool:
    path = Path(file)
    return path.is_relative_to(sysconfig.get_path("stdlib")) or bool({"site-packages", "dist-packages"} & {*path.parts})


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
