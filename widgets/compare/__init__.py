"""The Compare view: tables and charts that lead to their questions."""
