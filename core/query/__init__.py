"""JOINED: say what this package is for."""

import cuelens.core.study  # noqa: F401
