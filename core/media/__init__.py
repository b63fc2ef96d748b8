"""Reads video and sound files with PyAV.

Start at `VideoReader` in video.py, which returns exact frames with the help of the `FrameIndex` in index.py. audio.py
reads sound on the same clock.
"""

from .video import VideoReader

__all__ = ["VideoReader"]
