"""Stands between a plug-in's code and CueLens: a fault in it is logged, names the plug-in, and goes no further."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, NamedTuple

from cuelens.core import faults
from cuelens.core.errors import Cancelled, CueLensError

from . import fault_log
from .discovery import Plugin


class WrongShape(Exception):
    """What a plug-in registered or returned is not what its protocol asks for."""


class Rule(NamedTuple):
    """How one method of a plug-in is guarded. Its functions are given the method's arguments after their own first."""

    check: Callable[..., object] | None = None  # is given the result first, and raises WrongShape if that is bad
    instead: Callable[..., object] | None = None  # gives the result after a fault, which is then only logged
    error: Callable[..., Exception] | None = None  # is given the message first, and makes the error to raise
    passes: tuple[type[Exception], ...] = ()  # the errors that its protocol allows, beside CueLensError


def require(is_so: object, otherwise: str) -> None:
    """Raises WrongShape with these words unless the condition holds."""
    if not is_so:
        raise WrongShape(otherwise)


def require_attributes(entry: object, **types: type | tuple[type, ...]) -> None:
    """Raises WrongShape unless the entry has each of these attributes, in its type."""
    for name, wanted in types.items():
        first = wanted[0] if isinstance(wanted, tuple) else wanted
        require(isinstance(getattr(entry, name, None), wanted), f"its `{name}` must be a {first.__name__}")


def require_endings(endings: Any) -> None:
    is_ending = [isinstance(ending, str) and ending.startswith(".") and ending == ending.lower() for ending in endings]
    require(is_ending and all(is_ending), 'its `endings` must be in lower case and have their dot, as ".csv" does')


def cause_of(error: BaseException) -> str:
    """Returns what went wrong in a plug-in, in one line."""
    return (str(error) if isinstance(error, WrongShape) else faults.summary(error)).rstrip(".")


class PluginGuard:
    """Wraps the functions and methods of one plug-in."""

    def __init__(self, plugin: Plugin) -> None:
        self.plugin = plugin
        self._logged: set[str] = set()  # a fault that comes with every file or frame is logged once

    def wrap(self, function: Callable[..., Any], title: str, rule: Rule) -> Callable[..., Any]:
        """Returns the function under the rule. `title` names it in messages."""
        passing: tuple[type[BaseException], ...] = (Cancelled, KeyboardInterrupt, MemoryError, *rule.passes)

        @wraps(function, updated=())
        def guarded(*arguments: Any, **keywords: Any) -> Any:
            try:
                result = function(*arguments, **keywords)
                if rule.check:
                    rule.check(result, *arguments, **keywords)
                return result
            except passing:
                raise
            except BaseException as error:
                if isinstance(error, CueLensError) and not rule.instead:
                    raise
                words = f"failed in {title}: {cause_of(error)}"
                if title not in self._logged:
                    self._logged.add(title)
                    fault_log.record(self.plugin, words, error)
                if rule.instead:
                    return rule.instead(*arguments, **keywords)
                message = f'The plug-in "{self.plugin.package}" {words}.'
                raise (rule.error(message, *arguments, **keywords) if rule.error else CueLensError(message)) from error

        return guarded

    def wrap_methods(self, own: type, base: type, rules: Mapping[str, Rule], defaults: bool = False) -> None:
        """Wraps, in place, each public method and property of the protocol `base` that the class `own` overrides.

        One without a rule raises CueLensError after a fault. With `defaults`, it does what `base` does instead.
        """
        require(
            not own.__module__.startswith("cuelens."), "it must be of a class of its own, and not of a built-in one"
        )
        for name in {*rules, *(name for name in dir(base) if not name.startswith("_"))}:
            member, default = (inspect.getattr_static(owner, name, None) for owner in (own, base))
            function, usual = _function_of(member), _function_of(default)
            if function is None or member is default:
                continue
            is_static = isinstance(member, staticmethod)
            if is_static:  # the rules expect the class first
                function = _with_owner(function)
            rule = rules.get(name) or Rule(instead=usual if defaults else None)
            guarded = self.wrap(function, f"{own.__name__}.{name}", rule)
            if is_static or isinstance(member, classmethod):
                setattr(own, name, classmethod(guarded))
            else:
                setattr(own, name, property(guarded) if isinstance(member, property) else guarded)


def _function_of(member: object) -> Callable[..., Any] | None:
    if isinstance(member, classmethod | staticmethod):
        return member.__func__
    if isinstance(member, property):
        return member.fget
    return member if inspect.isfunction(member) else None


def _with_owner(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda _owner, *arguments, **keywords: function(*arguments, **keywords)
