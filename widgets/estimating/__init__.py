"""Choosing what to estimate."""
