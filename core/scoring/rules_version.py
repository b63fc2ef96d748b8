"""JOINED: say what this file does."""

# Raise this whenever any reply would be read or audited differently. Studies then work their outcomes out again.
RULES_VERSION = 4
