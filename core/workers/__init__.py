"""Runs models in worker processes, so that one which crashes or runs out of memory cannot take CueLens with it.

Asking (`inference`) and `estimating` both build on this package. Start with `protocol`, which describes what the two
sides of a worker say to each other.
"""
