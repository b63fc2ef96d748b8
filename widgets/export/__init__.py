"""Exports that are drawn, and the dialogs for exporting."""
