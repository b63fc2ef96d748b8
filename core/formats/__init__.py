"""Reads question and result files into plain records, and writes reviewed questions back in the same formats.

Start at `protocol.py`, which says what a reader is, and `registry.py`, which lists them; `detect.read` picks one for a
file. `tables/` is the plumbing that readers share, `benchmarks/` has the formats of benchmarks and harnesses, and
`plain/` has the tables that belong to no benchmark. Nothing here knows of studies, SQL or Qt.
"""
