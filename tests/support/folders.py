"""Where the tests find the project's own files."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
STUDIES = ROOT / "tests" / "studies"  # files that released versions of CueLens wrote
