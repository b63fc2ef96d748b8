"""Draws a 3D pose as a stick figure in a corner of a picture for a model.

It is not laid over the person, because tracks do not say where the camera stood.
"""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from cuelens.core.body.shape import BodyShape, body_scale
from cuelens.core.tracks.pose import PoseTrack
from cuelens.core.tracks.skeleton import BONES
from cuelens.resources import load_json

# The x and y of both ends, from 0 to 1 across and down the inset, and the part of the body, such as "left".
Bone = tuple[float, float, float, float, str]

_METRES_ACROSS = 2.5  # the inset, which leaves room for raised arms
_SHARE_OF_PICTURE = 0.45  # of its shorter side


def bones_at(person: PoseTrack, times: Sequence[float]) -> tuple[tuple[Bone, ...], ...]:
    """Returns the bones at each time, seen from in front of where the person faces at first.

    A time without a pose has no bones. If no time has a whole body, the result is empty.
    """
    poses = [person.at(time) for time in times]
    figures = [None if pose is None else BodyShape(pose, person.names) for pose in poses]
    bodies = [figure for figure in figures if figure and figure.is_body]
    if not bodies:
        return ()
    across = np.cross([0, 0, 1], bodies[0].facing)
    floor = min(float(joint[2]) for figure in bodies for joint in figure.joints.values())
    span = _METRES_ACROSS * body_scale(person)

    def bones_of(figure: BodyShape) -> tuple[Bone, ...]:
        joints = dict(figure.joints)
        top = joints.get("head", joints.get("nose"))
        if figure.shoulders is not None and top is not None:
            joints |= {"base": figure.shoulders, "top": top}
        points = {
            name: (
                round(0.5 + float((position - figure.centre) @ across) / span, 3),
                round(0.94 - float(position[2] - floor) / span, 3),
            )
            for name, position in joints.items()
        }
        return tuple(
            (*points[start], *points[end], part)
            for start, end, part in (*BONES, ("base", "top", "head"))
            if start in points and end in points
        )

    return tuple(bones_of(figure) if figure else () for figure in figures)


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
