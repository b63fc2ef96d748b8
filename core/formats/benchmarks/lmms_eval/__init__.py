"""The sample logs of lmms-eval, an evaluation harness. Start at `reader.py`.

To support another of its tasks, add a line to `metrics.py`. For another model's frames, add one to `adapters.py`.
"""
