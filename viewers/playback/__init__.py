"""Plays a clip.

`Player` in player.py moves the clock. It gets each view's pictures from frames.py, and plays the sound through
sound.py.
"""
