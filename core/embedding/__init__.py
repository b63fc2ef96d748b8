"""Turns texts and pictures into embeddings: vectors of length 1, whose dot product says how alike two things are.

Start with `client`, which CueLens calls. The networks run in `worker`, a process of its own.
"""
