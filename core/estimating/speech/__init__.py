"""Finding who says what, and when. Only `parts` may be imported outside the worker process."""
