"""Exports a study's reviewed questions as cleaned files, each in the format of the file that they came from.

Start at `writing.py`. This package fetches the questions from the study and checks the result; the formats' own
writers, in `core/formats`, make the files.
"""

from .planning import question_file_name
from .writing import write_questions

__all__ = ["question_file_name", "write_questions"]
