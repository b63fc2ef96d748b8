"""Chooses a body's colours. Left and right are the same for everyone, and the trunk tells people apart."""

from collections.abc import Callable, Mapping

from cuelens.resources import load_json

from .mesh import Colour

# The colour of a part, such as "thigh", on the side "left" or "right", or None along the middle.
BodyPalette = Callable[[str, str | None], Colour]
_EYE = (0.12, 0.13, 0.16)
# The parts that evidence masks, by the solids that draw them.
_MASKED_PARTS = {
    **dict.fromkeys(("head", "neck"), "head"),
    **dict.fromkeys(("chest", "belly", "pelvis"), "trunk"),
    **dict.fromkeys(("upper_arm", "forearm"), "arm"),
    "hand": "hand",
    **dict.fromkeys(("thigh", "shin", "foot"), "leg"),
}


def palette_for(person: int, tint: int | None = None) -> BodyPalette:
    """Returns the colours of a clip's nth person. `tint` numbers the colour of their box and speaker, if any."""
    theme = load_json("themes.json")["both"]
    trunks, number = (theme["bodies"], person) if tint is None else (theme["people"], tint)
    sides = {"left": _rgb(theme["left"]), "right": _rgb(theme["right"]), None: _rgb(trunks[number % len(trunks)])}
    parts = {"eye": _EYE, "unsure": _rgb(theme["unsure"])}
    return lambda part, side: parts.get(part) or sides[side]


def evidence_palette(strengths: Mapping[str | None, float]) -> BodyPalette:
    """Returns the colours of a body by the strengths of its parts, as `EvidenceDisplay.body_strengths` has them."""
    theme = load_json("themes.json")["both"]
    plain = _rgb(theme["no_effect"])

    def colour(part: str, side: str | None) -> Colour:
        if part in ("eye", "unsure"):
            return _EYE if part == "eye" else _rgb(theme["unsure"])
        strength = strengths.get(f"{side or ''} {_MASKED_PARTS.get(part)}".strip(), strengths.get(None))
        if strength is None:
            return _rgb(theme["not_measured"])
        full = _rgb(theme["fall" if strength > 0 else "rise"])
        red, green, blue = (round(a + (b - a) * abs(strength), 3) for a, b in zip(plain, full, strict=True))
        return red, green, blue

    return colour


def _rgb(written: str) -> Colour:
    red, green, blue = (round(part / 255, 3) for part in bytes.fromhex(written[1:]))
    return red, green, blue
