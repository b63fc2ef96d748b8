"""Importing: makes or extends a study from question files, result files, videos and tracks.

Start at `importer.py`, which lists the steps of an import and the module that does each.
"""

from .folder_studies import study_for
from .importer import import_files
from .report import Report

__all__ = ["Report", "import_files", "study_for"]
