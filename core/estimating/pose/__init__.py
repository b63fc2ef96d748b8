"""Finding the people in a video and their joints. Only `parts` may be imported outside the worker process."""
