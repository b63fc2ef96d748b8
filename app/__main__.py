"""Runs the command line for `python -m cuelens.app`."""

from .cli import main

raise SystemExit(main())
