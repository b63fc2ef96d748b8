"""The reviewed questions, in the layout of the file that they came from."""

from .batches import question_file_name
from .writing import write_questions

__all__ = ["question_file_name", "write_questions"]
