"""A 3D pose as a stick figure in a corner of the picture. Tracks do not say where the camera stood."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from cuelens.core.body.shape import BodyShape, body_scale
from cuelens.core.tracks.pose import PoseTrack
from cuelens.core.tracks.skeleton import BONES
from cuelens.resources import load_json

Bone = tuple[float, float, float, float, str]  # its ends, from 0 to 1 across and down the inset, and its side

_SPAN = 2.5  # metres across the inset, which leaves room for raised arms
_SHARE = 0.45  # of the picture's shorter side


def bones_at(person: PoseTrack, times: Sequence[float]) -> tuple[tuple[Bone, ...], ...]:
    """Seen from in front of where they face first. A moment without a pose has no bones."""
    poses = [person.at(time) for time in times]
    shapes = [None if pose is None else BodyShape(pose, person.names) for pose in poses]
    known = [figure for figure in shapes if figure and figure.is_body]
    if not known:
        return ()
    across = np.cross([0, 0, 1], known[0].facing)
    floor = min(float(joint[2]) for figure in known for joint in figure.joints.values())
    span = _SPAN * body_scale(person)

    def bones(figure: BodyShape) -> tuple[Bone, ...]:
        points = dict(figure.joints)
        top = points.get("head", points.get("nose"))
        if figure.shoulders is not None and top is not None:
            points |= {"base": figure.shoulders, "top": top}
        flat = {
            name: (
                round(0.5 + float((at - figure.centre) @ across) / span, 3),
                round(0.94 - float(at[2] - floor) / span, 3),
            )
            for name, at in points.items()
        }
        wanted = (*BONES, ("base", "top", "head"))
        return tuple((*flat[one], *flat[other], side) for one, other, side in wanted if one in flat and other in flat)

    return tuple(bones(figure) if figure else () for figure in shapes)


def draw_inset(image: Image.Image, bones: Sequence[Bone], to_be_mirrored: bool) -> None:
    """In a mirror their left arm is a right arm, so it takes that colour."""
    side = max(8, round(_SHARE * min(image.size)))
    inset = Image.new("RGB", (side, side), (16, 16, 20))
    colours, draw, width = load_json("themes.json")["both"], ImageDraw.Draw(inset), max(2, side // 36)
    inks = dict(zip(("left", "right"), ("right", "left") if to_be_mirrored else ("left", "right"), strict=True))
    for *ends, part in bones:
        points = [side * end for end in ends]
        draw.line(points, colours[inks[part]] if part in inks else "white", width)
        if part == "head":
            draw.circle(points[2:], 1.6 * width, "white")
    image.paste(inset, (image.width - side, image.height - side))
