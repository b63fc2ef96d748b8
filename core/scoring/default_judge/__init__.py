"""JOINED: say what this package is for."""
