"""Settings that say how to read a file that can be read in more than one way.

They are constants in a mapping, as in `--map times==m:s`, so a study remembers them with the file's columns. A setting
does nothing to a file that is not in doubt.
"""

import shlex
from collections.abc import Mapping

from cuelens.core.errors import CueLensError, ImportChoice
from cuelens.core.text import parse_number

_VALUES = {
    "times": ("m:s", "h:m:s"),
    "answers": ("text", "from_0", "from_1"),
    "quotes": ("text", "csv"),
}
_SCALES = ("correct_out_of", "judge_correct_out_of")
SETTINGS = (*_VALUES, *_SCALES, "lists")


def check_setting(name: str, written: str) -> None:
    value = setting_in({name: written}, name)
    if name in _VALUES and value not in _VALUES[name]:
        raise CueLensError(f"Write {' or '.join(f'--map {name}=={known}' for known in _VALUES[name])}.")
    if name in _SCALES and (parse_number(value) or 0) <= 1:
        raise CueLensError(f"{name} takes the top mark, as in --map {name}==5.")
    if not value:
        raise CueLensError(f"Write --map {name}==NAME, with two equals signs.")


def setting_in(mapping: Mapping[str, str], name: str) -> str:
    """Returns the setting's value, or an empty string if the mapping has none."""
    written = mapping.get(name, "")
    return written[1:].strip() if written.startswith("=") else ""


def map_choice(name: str, written: str, does: str, title: str = "") -> ImportChoice:
    """Returns the choice that adds one entry to a file's mapping."""
    return ImportChoice(f"--map {shlex.quote(f'{name}={written}')}", does, {"mapping": {name: written}}, title)
