"""Filters and scores over a study's questions and outcomes, held as arrays in memory. There is no SQL here.

Start at `catalog.Catalog`, which `Study.catalog` gives. `language` turns a query such as `wrong:all task:Counting` into
the questions that it selects, and `scores` counts right answers among them.
"""
