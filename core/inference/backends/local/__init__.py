"""The backend that runs transformers models on this computer.

Start with `backend`, which is all that CueLens's own process imports. The other modules run in the `worker` process.
"""
