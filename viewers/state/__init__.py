"""The state that the panes share. Panes read it and listen to its signals, and never drive each other.

Start with `selection.py`, which holds the current question, `scene.py`, which loads its clip, and `clock.py`.
"""
