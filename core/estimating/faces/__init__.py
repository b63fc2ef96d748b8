"""Face estimation: finds the faces in a video, follows them, and measures them. Start at `engine.py`.

1. A detector looks at the whole picture, and less often at tiles of it for small faces (`tracking`).
2. The face mesh follows each face forwards and backwards, in a crop and in its mirror image (`networks`).
3. The mesh's points become measures, which are NaN where they cannot be trusted (`measures`).
4. Faces are joined into people after a cut or a loss by their colours, and by place and time (`identity`).

`networks`, `tracking`, `identity` and `engine` may be imported only in the worker process.
"""
