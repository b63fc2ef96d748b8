"""The flags of `cuelens import` as the keyword arguments of `import_files`."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from cuelens.core.errors import CueLensError
from cuelens.core.formats.detect import ENDINGS

_FOR_ONE_FILE = re.compile(f"(.+?(?:{'|'.join(map(re.escape, sorted(ENDINGS)))})):(.+)", re.IGNORECASE | re.DOTALL)


def by_file(flags: Mapping[str, Sequence[str]]) -> dict[str, dict[str, Any]]:
    """Returns the options by the file that each names. Those that name none are under an empty name."""
    options: dict[str, dict[str, Any]] = defaultdict(dict)
    for name, values in flags.items():
        for value in dict.fromkeys(values):
            file, value = match.groups() if (match := _FOR_ONE_FILE.fullmatch(value)) else ("", value)
            if name == "mapping":
                _add_pair(options[file].setdefault(name, {}), value)
            else:
                options[file][name] = value
    return dict(options)


def _add_pair(mapping: dict[str, str], pair: str) -> None:
    field, equals, column = pair.partition("=")
    if not equals:
        raise CueLensError(f"--map {pair}: write it as FIELD=COLUMN, such as response=model_output.")
    mapping[field] = f"{mapping[field]} | {column}" if field in mapping else column
