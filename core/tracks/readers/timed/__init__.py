"""Reads signals and spans from tables, whether those are text, Parquet, arrays or in memory.

Start with `files.py`. `loading` makes a `TimedTable` of any source, `roles` says which column holds what, `clock` turns
its times or frames into seconds, and `signal_tables` and `span_tables` make the records.
"""
