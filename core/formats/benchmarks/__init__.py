"""The formats of benchmarks and evaluation harnesses, each with its reader and any writer of cleaned files.

`humanvbench.py` is a short, whole example. `definitions.py` has what is known of each benchmark apart from its files,
and `prompts.py` and `harness_verdicts.py` are shared by the harnesses.
"""
