"""Measures voices, and the offset between lips and sound.

`estimator.py` has the estimator "voice", whose work is in `engine.py`. It measures the sound as a whole, and
`core/tracks/voice.py` shares that out among the speakers. `sync_estimator.py` has the estimator "sync".
"""
