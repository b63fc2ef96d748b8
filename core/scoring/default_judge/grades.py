"""The default judge's verdict, and what its score means."""

from typing import NamedTuple

from .word_matching import NormalisedText

# The scores of verdicts that rest on weak signs, or on signs that point both ways.
DOUBTFUL_YES, DOUBTFUL_NO = 0.6, 0.3
_SURE = 0.9


class Grade(NamedTuple):
    """The default judge's verdict on one reply."""

    right: bool
    score: float  # 0 to 1, at least 0.5 exactly when right. It is no probability
    reason: str

    @property
    def unsure(self) -> bool:
        """Whether a person should look at the reply."""
        return 1 - _SURE < self.score < _SURE


def quoted(reference: NormalisedText) -> str:
    """Returns a reference as a reason names it."""
    return f"“{reference.text.rstrip('.')}”"
