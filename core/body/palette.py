"""Chooses a body's colours. Left and right are the same for everyone, and the trunk tells people apart."""

from collections.abc import Callable

from cuelens.resources import load_json

from .mesh import Colour

# The colour of a part, such as "thigh", on the side "left" or "right", or None along the middle.
BodyPalette = Callable[[str, str | None], Colour]
_EYE = (0.12, 0.13, 0.16)


def palette_for(person: int, tint: int | None = None) -> BodyPalette:
    """Returns the colours of a clip's nth person. `tint` numbers the colour of their box and speaker, if any."""
    theme = load_json("themes.json")["both"]
    trunks, number = (theme["bodies"], person) if tint is None else (theme["people"], tint)
    sides = {"left": _rgb(theme["left"]), "right": _rgb(theme["right"]), None: _rgb(trunks[number % len(trunks)])}
    parts = {"eye": _EYE, "unsure": _rgb(theme["unsure"])}
    return lambda part, side: parts.get(part) or sides[side]


def _rgb(written: str) -> Colour:
    red, green, blue = (round(part / 255, 3) for part in bytes.fromhex(written[1:]))
    return red, green, blue
