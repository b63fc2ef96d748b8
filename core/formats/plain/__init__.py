"""Tables that belong to no benchmark: plain ones of questions or answers, the clips table, and CueLens's reviews.

VLM4D's, SOMA's and Social-IQ's files are plain tables too. Start at `reader.py`; `columns.py` says which column holds
what, and `parsing.py` makes the records.
"""
