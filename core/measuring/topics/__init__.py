"""Sorts a study's questions into topics by what they ask, such as "how many". Start with `measure`.

`outlines` takes the subject out of each question, `grouping` clusters the outlines' embeddings, and `naming` names the
groups. They see only the questions' text, so a topic owes nothing to any answer or verdict.
"""
