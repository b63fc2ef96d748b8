"""Estimates tracks with local models, such as the people in a video with their 3D pose, or who says what.

Start with `protocol`, which says what an estimator provides, and `registry`, which lists them. `jobs` estimates one
file and `study_clips` a study's clips. The work is done in the `worker` process.
"""
