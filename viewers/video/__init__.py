"""The pane that shows the video.

`VideoView` in view.py paints one `Tile` for each view on screen, with people's boxes and the caption over it.
"""
