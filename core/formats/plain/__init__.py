"""Tables that belong to no benchmark: plain ones of questions or answers, the clips table, and CueLens's reviews.

VLM4D's, SOMA's and Social-IQ's files are plain tables too. So are those of most other benchmarks. Start at `reader.py`;
`flattening.py` undoes any nesting, `columns.py` says which column holds what, and `parsing.py` makes the records.
"""
