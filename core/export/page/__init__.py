"""Exports cases as one HTML page that holds its own clips and works offline.

Start at `writing`, which fills the template in `resources/page`. `excerpts` cuts each clip, with the help of `video`,
`motion`, `stills` and `lanes`.
"""
