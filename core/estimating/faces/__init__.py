"""Face estimation: finds the faces in a video, follows them, and measures them. Start at `engine.py`.

1. A detector looks at the whole picture, and less often at tiles of it for small faces (`tracking`).
2. The face mesh follows each face forwards and backwards, in a crop and in its mirror image (`networks`).
3. The mesh's points become measures, which are NaN where they cannot be trusted (`measures`, `covering`).
4. Faces are joined into people after a cut or a loss by their look, and by place and time (`identity`).
5. `estimation` adds a classifier's guesses, and makes the signals that are written.

Only `estimator`, `carry_over` and `model_files` may be imported outside the worker process.
"""
