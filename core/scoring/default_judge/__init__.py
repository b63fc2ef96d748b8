"""The default judge of open answers: word matching, and an entailment model for what the words leave open.

Start at `equivalence.grade`. This file holds only what the window needs without loading the judge's patterns.
"""

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
# It is part of the judge's name on each verdict. Raise it whenever the judge would grade any reply differently.
JUDGE_VERSION = 4
