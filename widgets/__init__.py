"""The panes and dialogs that do not follow the clock. `app.window` puts them together.

The files at the top are the question list with its bars, the banner, the welcome page and shared controls. Each folder
is one part of the window.
"""
