"""Findings: what the questions that a run fails have in common, or where the gap between two runs is unusual.

Start at `tables`, which puts the parts together. `scores` says what is explained, `conditions` what it may be explained
by, and `search` picks the conditions that hold up. `diagnoses` tests a few known biases, and `wording` writes each up.
"""

from .tables import ANALYSIS

__all__ = ["ANALYSIS"]
