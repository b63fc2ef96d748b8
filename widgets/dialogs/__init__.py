"""The window's dialogs, one to a file and named by subject. They collect the user's input, and core does the work.

`prompts.py` and `progress.py` have the small ones that any part of the window may show.
"""
