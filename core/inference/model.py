"""JOINED: say what this file does."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from cuelens.core.errors import CueLensError

from .suggestions import hub_id


@dataclass(frozen=True)
class Model:
    name: str  # a hub id, a folder, the name of a suggested model, or what a server calls it
    adapter: str = ""
    remote_code: bool = False
    server: str = ""

    def __post_init__(self) -> None:
        if self.server and (self.adapter or self.remote_code):
            raise CueLensError(
                "A server loads its own adapters and code. Give the name that it serves the model under."
            )

    @property
    def resolved(self) -> Self:
        """With the hub id or the whole path in place of a short name."""
        if self.server:
            return self
        return replace(self, name=_located(hub_id(self.name)), adapter=self.adapter and _located(self.adapter))

    @property
    def short(self) -> str:
        model = self.resolved
        name = Path(model.name).name.removesuffix("-Instruct").removesuffix("-Video")
        return name + f" + {Path(model.adapter).name}" * bool(model.adapter)


def _located(name: str) -> str:
    folder = Path(name).expanduser()
    return str(folder.resolve()) if name and folder.is_dir() else name
