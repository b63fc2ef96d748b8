"""Opens a study's clips, with their views and tracks on one clock, for the window, the exports and the commands.

Start with `loading.py`. `shifting.py` slides tracks, `cache.py` holds prefetched clips, and `attaching.py` has the
rules for giving a clip another track.
"""
