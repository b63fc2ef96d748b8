"""Asking models from the window: the Ask card, tries, batches and the judge."""
