"""From a study to tables and charts whose every figure knows the questions behind it."""

from .registry import analyse

__all__ = ["analyse"]
