"""The modes that show one case with its answers held back: presenting, answering blind and judging blind.

Each is a `mode_panel.ModePanel`, which the window puts beside the clip in place of everything else.
"""
