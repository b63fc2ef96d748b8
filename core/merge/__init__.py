"""Joins copies of a study, and takes out of one what a part or a table of reviews may hold.

Start at `merging`. Merging a copy, writing a part and importing a table of reviews all end in its `merge_records`,
which takes the portable records of `core.study.portable`. `extract` makes those records for an export.
"""
