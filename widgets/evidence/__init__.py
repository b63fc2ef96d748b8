"""Evidence in the window: `measurer` starts the work, `panel` is the legend, and `mark_dialog` opens a mark.

The lanes, the video and the body draw the marks themselves, from `viewers.state.evidence`.
"""
