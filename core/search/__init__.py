"""Finds clips and moments: by words for what is seen, by the look of an example, or by its movement.

Start with `searching`. It reads each clip's entry in one of two indexes, `picture_index` or `movement_index`, which
`indexing` builds and which are only caches. `moments` and `movement` do the comparing.
"""
