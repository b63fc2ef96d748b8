"""The timeline under the video: lanes that share one time axis.

`view.py` is the widget, and only lays lanes out and passes events on. `lane.py` says what a lane must do, `lanes/` has
the built-in ones, and `building.py` chooses those that a clip gets.
"""
