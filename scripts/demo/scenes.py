"""The three scenes. The answers in resources/demo/questions.csv can be read off the movements written here."""

from dataclasses import dataclass, field

from numpy.typing import ArrayLike

from cuelens.core.body.camera import Camera
from cuelens.core.body.mesh import Colour

from .rig import REST, Actor, Keys

RATE = 22_050  # samples a second, of the scenes' sound
_SKIN, _DARK, _WHITE = (0.85, 0.66, 0.53), (0.13, 0.14, 0.18), (0.93, 0.93, 0.92)


@dataclass
class Line:
    start: float
    speaker: str
    voice: str
    text: str


@dataclass
class Scene:
    name: str
    seconds: float
    actors: list[Actor]
    cameras: dict[str, Camera | None]  # by view; None looks out of the first actor's eyes
    wall: Colour
    floor: Colour
    lines: list[Line] = field(default_factory=list)
    dumbbell: str | None = None  # the joint that holds one

    def video(self, view: str) -> str:
        return f"{self.name}-{view}.mp4" if view else f"{self.name}.mp4"


def _clothes(shirt: Colour, trousers: Colour, skin: Colour = _SKIN) -> dict[str, Colour]:
    top, bottom = (
        dict.fromkeys(("chest", "upper_arm"), shirt),
        dict.fromkeys(("belly", "pelvis", "thigh", "shin"), trousers),
    )
    return top | bottom | {"foot": _DARK, "eye": _DARK, "skin": skin}


def _repeated(rest: ArrayLike, peak: ArrayLike, times: list[float], half: float) -> Keys:
    return [(time + shift, value) for time in times for shift, value in ((-half, rest), (0, peak), (half, rest))]


# Eight evenly spread frames fall at 0.6 s, 1.9 s, 3.1 s and so on: they catch two of the five lifts.
_LIFTS = [1.88, 3.75, 5.62, 7.5, 8.75]
EXERCISE = Scene(
    "exercise",
    10.0,
    [
        Actor(
            "",
            _clothes((0.16, 0.55, 0.56), (0.2, 0.22, 0.3)),
            place=[(0, (0, 0))],
            heading=[(0, -72)],
            gaze=[(0, (4, -14))],
            hands={
                "left": _repeated((0.24, 0.14, -0.5), (0.2, 0.5, 0.14), _LIFTS, 0.56),
                "right": [(0, REST), (0.3, REST), (1.0, (0.22, 0.03, -0.36))],
            },
        )
    ],
    {"third_person": Camera((0, 0, 0.98), -108, 8, 4.7), "first_person": None},
    wall=(0.78, 0.82, 0.84),
    floor=(0.66, 0.53, 0.39),
    lines=[
        Line(0.2, "Coach", "john", "Ready? Lift."),
        Line(4.3, "Coach", "john", "Keep going."),
        Line(6.6, "Coach", "john", "Now a little faster."),
    ],
    dumbbell="left_wrist",
)

_OPEN, _FOLDED = (0.27, 0.34, -0.3), (-0.03, 0.16, -0.2)
CONVERSATION = Scene(
    "conversation",
    18.0,
    [
        Actor(
            "Red shirt",
            _clothes((0.76, 0.2, 0.2), (0.25, 0.27, 0.33)),
            place=[(0, (-0.68, 0))],
            heading=[(0, -38)],
            gaze=[
                (0, (20, 0)),
                (7.2, (20, 0)),
                (7.7, (5, 20)),
                (8.4, (-14, 4)),
                (8.8, (30, 2)),
                (9.2, (-14, 2)),
                (9.7, (20, 0)),
                (11.6, (20, 0)),
                (12.3, (42, 6)),
                (14.0, (42, 6)),
                (14.6, (20, 0)),
                *_repeated((20, 0), (20, -20), [15.4, 16.2], 0.35),
            ],
            hands={
                "right": [
                    (0, REST),
                    (0.3, REST),
                    (0.8, (0.42, 0.14, 0.2)),
                    (1.1, (0.27, 0.14, 0.24)),
                    (1.4, (0.45, 0.14, 0.2)),
                    (1.7, (0.27, 0.14, 0.24)),
                    (2.3, _OPEN),
                    (3.0, _OPEN),
                    (3.7, REST),
                    (7.0, REST),
                    (7.7, _FOLDED),
                    (13.8, _FOLDED),
                    (14.7, REST),
                ],
                "left": [(0, REST), (7.0, REST), (7.7, (-0.08, 0.2, -0.28)), (13.8, (-0.08, 0.2, -0.28)), (14.7, REST)],
            },
        ),
        Actor(
            "Green shirt",
            _clothes((0.24, 0.55, 0.3), (0.5, 0.43, 0.33), (0.55, 0.38, 0.28)),
            place=[(0, (0.68, 0))],
            heading=[(0, -142), (10.9, -142), (11.6, -112), (13.8, -112), (14.6, -142)],
            lean=[(0, 0), (3.5, 0), (4.2, 9), (10.4, 7), (11.0, 0)],
            gaze=[
                (0, (-20, 0)),
                (3.5, (-20, 0)),
                (4.2, (-6, -24)),
                (10.4, (-6, -20)),
                (11.5, (62, 5)),
                (13.2, (62, 5)),
                (14.0, (-20, 0)),
            ],
            hands={
                "right": [(0, REST), (3.5, REST), (4.2, (0.02, 0.17, -0.14)), (6.4, (0.02, 0.17, -0.14)), (7.2, REST)],
                "left": [(0, REST), (10.9, REST), (11.6, (0.72, 0.12, 0.1)), (13.4, (0.72, 0.12, 0.1)), (14.2, REST)],
            },
        ),
    ],
    {"": Camera((0.1, 0, 0.98), -90, 7, 4.6)},
    wall=(0.86, 0.82, 0.74),
    floor=(0.52, 0.55, 0.58),
    lines=[
        Line(0.5, "Red shirt", "ljspeech", "Good morning! Did you bring the camera?"),
        Line(3.8, "Green shirt", "john", "I am so sorry. I left it on the train."),
        Line(7.3, "Red shirt", "ljspeech", "Oh, wonderful. That is just what we needed."),
        Line(11.1, "Green shirt", "john", "Look, over there. We can borrow that one."),
        Line(14.8, "Red shirt", "ljspeech", "Thank you. That will do."),
    ],
)

_TABLE, _MOUTH, _LOW, _CARRIED = (0.3, 0.4, -0.34), (0.06, 0.21, 0.05), (0.25, 0.22, -0.5), (0.25, 0.3, -0.36)
_BOX: Keys = [
    (5.2, REST),
    (6.3, _LOW),
    (6.9, _LOW),
    (8.2, _CARRIED),
    (11.4, _CARRIED),
    (12.3, _LOW),
    (12.7, _LOW),
    (13.4, REST),
]
MIME = Scene(
    "mime",
    16.0,
    [
        Actor(
            "",
            _clothes(_WHITE, _DARK, _WHITE) | {"forearm": _DARK, "foot": (0.6, 0.12, 0.12)},
            place=[(0, (-0.8, 0)), (8.9, (-0.8, 0)), (11.3, (0.8, 0))],
            heading=[(0, -68), (8.2, -68), (9.0, 0), (13.3, 0), (14.0, -75)],
            crouch=[
                (0, 0),
                (5.3, 0),
                (6.3, 0.44),
                (6.9, 0.46),
                (7.3, 0.38),
                (8.2, 0.04),
                (11.4, 0.04),
                (12.3, 0.44),
                (12.7, 0.44),
                (13.4, 0),
            ],
            lean=[
                (0, 0),
                (0.9, 6),
                (2.2, -5),
                (3.2, -5),
                (4.2, 6),
                (5.2, 0),
                (6.3, 42),
                (7.0, 40),
                (8.2, -9),
                (11.4, -9),
                (12.3, 42),
                (12.7, 42),
                (13.4, 0),
            ],
            gaze=[
                (0, (0, 0)),
                (0.9, (-22, -20)),
                (1.9, (0, 0)),
                (2.5, (0, 26)),
                (3.1, (0, 28)),
                (3.6, (0, 0)),
                (4.2, (-22, -20)),
                (5.0, (0, 0)),
            ],
            hands={
                "right": [
                    (0, REST),
                    (0.4, REST),
                    (1.1, _TABLE),
                    (1.4, _TABLE),
                    (2.1, _MOUTH),
                    (3.1, (0.06, 0.18, 0.14)),
                    (3.5, _MOUTH),
                    (4.2, _TABLE),
                    (4.5, _TABLE),
                    *_BOX,
                ],
                "left": [*_BOX, (13.8, REST), (14.4, (0.02, 0.15, 0.21)), (15.0, (0.2, 0.12, 0.24)), (15.7, REST)],
            },
        )
    ],
    {"": Camera((0, 0, 0.95), -90, 8, 4.9)},
    wall=(0.5, 0.16, 0.19),
    floor=(0.56, 0.42, 0.28),
)

SCENES = (EXERCISE, CONVERSATION, MIME)
