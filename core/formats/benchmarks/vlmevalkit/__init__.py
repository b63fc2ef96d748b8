"""The result files of VLMEvalKit, an evaluation harness. Start at `reader.py`.

To support another of its datasets, add a line to `datasets.py`.
"""
