"""Showing one case with its answers held back: presenting, answering blind and judging blind."""
