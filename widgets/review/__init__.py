"""Reviewing in the window: what the keys do, their panel, and the dialogs for questions, samples, history and teams.

Start at `commands`, which turns each key into one step of `core.review`, for whatever the `ReviewCursor` is on.
"""
