"""The study file, which is an SQLite database, and the only SQL in CueLens.

Start at `Study`, which owns the connection and its transactions, and at schema.sql, which describes every table. Each
other module is a repository that reads or writes one kind of thing, such as `questions`, `answers`, `runs` or `clips`.
"""

from .study import Study

__all__ = ["Study"]
