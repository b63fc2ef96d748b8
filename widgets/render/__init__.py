"""Draws movies and figures with Qt's painter, with no window and on any thread.

Start at `drawing`, which `core.export` is handed. `figure` and `movie` write the files. Both lay a case out from the
`blocks` and the `text` here, with the pictures and tracks that `clip_assets` opens.
"""
