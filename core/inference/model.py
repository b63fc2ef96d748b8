"""Names a model and says where it runs. What the name means is up to the model's backend."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self

from cuelens.core.errors import CueLensError

MIXED_PRECISION = "bfloat16-mixed"  # the picture encoder computes in bfloat16, and the language model in float32
_PRECISIONS = ("float32", MIXED_PRECISION, "bfloat16")


@dataclass(frozen=True)
class Model:
    """The user's choice of a model. It is stored with every answer, so its fields must keep their names."""

    name: str  # a hub id, a folder, the name of a suggested model, or what its server or backend calls it
    adapter: str = ""  # the hub id or folder of a PEFT adapter
    remote_code: bool = False  # whether the code in the model's repository may run
    server: str = ""
    backend: str = ""  # a name in `backends.BACKENDS`; if it is empty, `backends.backend_of` chooses
    # The precision for a local model to compute in; if it is empty, the default. It does not make another model, and it
    # is not stored here: runs and answers have the precision that was really used, as `dtype`.
    precision: str = field(default="", compare=False)

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        return cls(**{known.name: values[known.name] for known in fields(cls) if known.name in values})

    def as_dict(self) -> dict[str, Any]:
        """Returns the model as it is stored. A backend is listed only if one was named."""
        values = asdict(self)
        del values["precision"]
        if not self.backend:
            del values["backend"]
        return values

    def preferring(self, precision: object) -> Self:
        """Returns the model in the precision of earlier answers, unless it has one or CUELENS_PRECISION names one."""
        forced = os.environ.get("CUELENS_PRECISION", "").strip()
        if forced not in ("", *_PRECISIONS):
            raise CueLensError(f'CUELENS_PRECISION is "{forced}". Set it to {", ".join(_PRECISIONS)}, or unset it.')
        return replace(self, precision=self.precision or forced or str(precision or ""))
