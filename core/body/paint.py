"""A body's colours. Left and right are the same for everyone, and the trunk tells people apart."""

from ...resources import load_json
from .mesh import Colour

_EYE = (0.12, 0.13, 0.16)


class Paint:
    def __init__(self, person: int, tint: int | None = None) -> None:
        """`tint` is the number of the colour that they share with their box and their speaker."""
        theme = load_json("themes.json")["both"]
        trunks, number = (theme["bodies"], person) if tint is None else (theme["people"], tint)
        self.unsure = _rgb(theme["unsure"])
        self._sides = {"left": _rgb(theme["left"]), "right": _rgb(theme["right"])}
        self._trunk = _rgb(trunks[number % len(trunks)])

    def __call__(self, part: str, side: str | None) -> Colour:
        """The colour of a part, such as "thigh", on the side "left" or "right", or None along the middle."""
        return _EYE if part == "eye" else self._sides[side] if side else self._trunk


def _rgb(written: str) -> Colour:
    red, green, blue = (round(part / 255, 3) for part in bytes.fromhex(written[1:]))
    return red, green, blue
