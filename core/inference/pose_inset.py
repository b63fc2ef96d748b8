"""Draws a 3D pose as a stick figure in a corner of a picture for a model.

It is not laid over the person, because tracks do not say where the camera stood.
"""

from collections.abc import Sequence

from PIL import Image, ImageDraw

from cuelens.core.body.stick_figure import Bone
from cuelens.resources import load_json

_SHARE_OF_PICTURE = 0.45  # of its shorter side


def draw_inset(image: Image.Image, bones: Sequence[Bone], to_be_mirrored: bool) -> None:
    """Draws the bones in the bottom right corner. In a mirror a left arm is a right arm, and takes its colour."""
    size = max(8, round(_SHARE_OF_PICTURE * min(image.size)))
    inset = Image.new("RGB", (size, size), (16, 16, 20))
    draw, line_width = ImageDraw.Draw(inset), max(2, size // 36)
    theme = load_json("themes.json")["both"]
    left, right = ("right", "left") if to_be_mirrored else ("left", "right")
    colours = {"left": theme[left], "right": theme[right]}
    for *ends, part in bones:
        points = [size * end for end in ends]
        draw.line(points, colours.get(part, "white"), line_width)
        if part == "head":
            draw.circle(points[2:], 1.6 * line_width, "white")
    image.paste(inset, (image.width - size, image.height - size))
