"""The plumbing that readers of tables share. It knows CSV, TSV, xlsx, JSON and Parquet, and no benchmark.

`loading.py` turns a file into the `Table` of `table.py`, and `cells.py` parses what its cells say. For cleaned files,
`layout.py` puts reviewed questions into a table's rows, and `writing.py` saves them.
"""
