"""Finds text on screen, such as captions, title cards and signs. Start with `measure`.

PaddleOCR's two networks run in `worker`, a process of its own. `ocr` has what is done before and after them.
"""
