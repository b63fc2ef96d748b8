"""The timeline's built-in lanes, each with its own menus and drags.

`pose.py`, `speech.py` and `boxes.py` are named by their kinds of track. `plain.py` draws any other kind.
"""
