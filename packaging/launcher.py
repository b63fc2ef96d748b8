"""The bundle's program. It has no `python` to start helpers with, so it stands in for `python -P -m MODULE`."""

import runpy
import sys

_HELPERS = (
    ["cuelens.viewers.body.opengl"],
    ["cuelens.core.study.reading_worker"],
    ["cuelens.core.tracks.readers.c3d_worker"],
)

if sys.argv[1:3] == ["-P", "-m"] and sys.argv[3:4] in _HELPERS:
    del sys.argv[:3]
    runpy.run_module(sys.argv[0], run_name="__main__")
else:
    from cuelens.app.cli import main

    raise SystemExit(main())
