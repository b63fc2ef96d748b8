"""MMLA, a benchmark in which a model labels what a speaker says, and the older datasets that it was made from.

`reader.py` has MMLA's own files, and `source_tables.py` those of MELD, MIntRec, AnnoMI and MUStARD. Both make their
questions with `datasets.py`, and write edits back with `utterance_edits.py`.
"""
