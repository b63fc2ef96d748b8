"""Settings with which the user says how to read a file that can be read in more than one way.

They are constants in a mapping, as in `--map times==m:s`, so a study remembers them with the file's columns. Most do
nothing to a file that is not in doubt.
"""

import shlex
from collections.abc import Mapping

from cuelens.core.errors import CueLensError, ImportChoice
from cuelens.core.records import Kind
from cuelens.core.text import parse_number

_ALLOWED_VALUES = {
    "times": ("m:s", "h:m:s"),
    "answers": ("text", "from_0", "from_1"),
    "replies": ("text", "from_0", "from_1", "keys"),
    "letters": ("listed", "shown"),
    "spans": ("seconds", "milliseconds", "frames", "percent"),
    "decimals": ("point", "comma"),
    "scores": ("highest", "lowest", "yes_first", "no_first"),
    "quotes": ("text", "csv"),
    "kind": tuple(kind.value for kind in Kind),
}
TOP_MARKS = ("correct_out_of", "judge_correct_out_of")
SETTINGS = (*_ALLOWED_VALUES, *TOP_MARKS, "lists", "reader", "tolerance")


def check_setting(name: str, written: str) -> None:
    """Raises CueLensError if `written`, which is what follows `--map NAME=`, is no value of that setting."""
    value = setting_in({name: written}, name)
    if name in _ALLOWED_VALUES and value not in _ALLOWED_VALUES[name]:
        flags = (f"--map {name}=={allowed}" for allowed in _ALLOWED_VALUES[name])
        raise CueLensError(f"Write {' or '.join(flags)}.")
    if name in TOP_MARKS and (parse_number(value) or 0) < 1:
        raise CueLensError(f"{name} takes the top mark, as in --map {name}==5.")
    if name == "tolerance" and (parse_number(value.removesuffix("%")) or 0) <= 0:
        raise CueLensError("tolerance takes an amount or a share, as in --map tolerance==0.5 or --map tolerance==5%.")
    if not value:
        raise CueLensError(f"Write --map {name}==NAME, with two equals signs.")


def setting_in(mapping: Mapping[str, str], name: str) -> str:
    """Returns the setting's value, or an empty string if the mapping has none."""
    written = mapping.get(name, "")
    return written[1:].strip() if written.startswith("=") else ""


def map_choice(name: str, written: str, does: str, title: str = "") -> ImportChoice:
    """Returns the way out of a doubt that adds one entry to the file's mapping."""
    return ImportChoice(f"--map {shlex.quote(f'{name}={written}')}", does, {"mapping": {name: written}}, title)
