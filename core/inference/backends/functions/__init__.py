"""Lets a Python function be the model. Start at `backend`.

A study stores only the function's name and version. The function itself stays in the process that was given it.
"""
