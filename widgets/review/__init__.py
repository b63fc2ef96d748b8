"""Reviewing: the keys and their panel, and the dialogs for questions, samples, history and teams."""
