"""Phrases: the words that set a run's wrong replies apart from its right ones, or one run's replies from another's.

Start at `tables`, which puts the parts together. `corpus` holds the texts and their phrases, `contrast` tests a phrase,
and `search` picks those worth showing. `themes` groups wrong replies and judges' reasons, and tests nothing.
"""

from .tables import ANALYSIS

__all__ = ["ANALYSIS"]
