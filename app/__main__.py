"""Runs the command line for `python -m cuelens.app`."""

import sys

if not sys.flags.safe_path:
    del sys.path[0]  # the current folder, where a file of someone's data must not be imported in place of a library

from .cli import main

raise SystemExit(main())
