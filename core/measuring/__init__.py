"""Measures clips and questions into fields, such as `clip_cuts`, which queries, scores and findings then use.

Start with `protocol.py`, which says what a measure is. `registry.py` lists the measures, and `job.py` finds what is not
measured yet and measures it. `core.study.measurements` stores the values and decides whether they still count.
"""
