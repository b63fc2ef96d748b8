"""Estimates tracks with local models: the people in a video with their 3D pose, or who says what.

Start with `jobs` for one file, and `study_clips` for a study. The work is done in the `worker` process, by the `pose`
and `speech` engines.
"""
