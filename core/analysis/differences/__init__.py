"""Says how two runs were made differently, for someone who cannot reproduce a score. Two runs shows these tables.

`tables.py` puts them together. `settings.py`, `prompts.py`, `frames.py` and `other_causes.py` each make their own from
a `RunPair`.
"""
