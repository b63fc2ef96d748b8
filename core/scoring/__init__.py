"""Scoring: from replies to verdicts, and from verdicts to figures.

Start at `verdicts.assess`, which gives an answer its final verdict. `kinds` knows each kind of answer, `extraction`
reads the answer from a reply, `default_judge` grades open answers, `checks` is the audit, and `metrics` and
`statistics` make every interval and test.
"""
