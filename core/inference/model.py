"""Names a model and says where it runs. What the name means is up to the model's backend."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, Self


@dataclass(frozen=True)
class Model:
    """The user's choice of a model. It is stored with every answer, so its fields must keep their names."""

    name: str  # a hub id, a folder, the name of a suggested model, or what its server or backend calls it
    adapter: str = ""  # the hub id or folder of a PEFT adapter
    remote_code: bool = False  # whether the code in the model's repository may run
    server: str = ""
    backend: str = ""  # a name in `backends.BACKENDS`; if it is empty, `backends.backend_of` chooses

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        return cls(**{field.name: values[field.name] for field in fields(cls) if field.name in values})

    def as_dict(self) -> dict[str, Any]:
        """Returns the model as it is stored. A backend is listed only if one was named."""
        values = asdict(self)
        if not self.backend:
            del values["backend"]
        return values
