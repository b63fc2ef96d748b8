"""The Python interface, which `import cuelens` offers. Like the commands, it collects arguments and calls `core`.

Start at `opening.open`, which returns an `OpenStudy`. That class is put together in `study.py`, from one class of
methods for each topic. Nothing here imports Qt, pandas or a model's library before a call needs it.
"""
