"""Writes cases, reviews and questions to files for other people and programs.

Start at `exporting`, which the window and the command both call: it checks a request, says what would go in, and
chooses the writer. Movies and figures are drawn by Qt in `widgets.render`, which the caller hands in.
"""
