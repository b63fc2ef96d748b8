"""The panes that follow the clock: the player, the video, the 3D body and the timeline.

`stage.py` lays them out together, `state/` holds what they all read, and `common/` what they all use.
"""
