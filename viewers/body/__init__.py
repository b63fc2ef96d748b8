"""The pane that shows the 3D body.

`BodyView` in view.py handles the mouse and paints. It gets each picture from renderer.py, which draws on another
thread.
"""
