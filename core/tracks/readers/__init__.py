"""Reads and writes the file formats of the built-in kinds of track, one module for each format.

Start with `by_ending.py`, which picks the reader for a file. A new format is a module here and a line in its tables.
"""
