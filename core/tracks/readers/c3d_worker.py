"""Runs ezc3d for `c3d.py` in a process of its own, because a damaged file can make it crash."""

from typing import Any

import ezc3d
import numpy as np

from cuelens.core.workers.protocol import WorkerMain


class C3dWorker(WorkerMain):
    """Saves a file's points as an array of shape (frames, markers, 3), and returns what the file says about them."""

    subject = "Reading it"

    def perform(self, task: str, request: dict[str, Any]) -> object:
        file = ezc3d.c3d(request["path"])
        np.save(request["out"], file["data"]["points"][:3].T.astype(np.float32))
        header, stated = file["header"]["points"], file["parameters"]["POINT"]
        lists = {name: entry["value"] for name, entry in stated.items() if isinstance(entry.get("value"), list)}
        texts = {name: [str(value).strip() for value in values] for name, values in lists.items()}
        return {"rate": float(header["frame_rate"]), "first_frame": int(header["first_frame"]), "texts": texts}


if __name__ == "__main__":
    C3dWorker.main()
