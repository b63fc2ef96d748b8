"""Gives the people whom signals and spans name the colours that they have elsewhere in the clip."""

from functools import lru_cache

from cuelens.core.text import fold_text

from .clip_tracks import ClipTracks
from .contents import signals_in_track
from .hand_joints import SIDES
from .kinds.hands import Hands
from .kinds.pose import Poses
from .kinds.signals import Signals
from .kinds.spans import SpanTiers
from .speaker_links import person_key

Colour = tuple[str, int]  # a series of the theme, and a place in it


@lru_cache(maxsize=1)
def person_colours(tracks: ClipTracks) -> dict[str, Colour]:
    """Returns, by name, the colour of the visible person or the speaker who is called so, or else one of their own.

    Only a name says who someone is. A number such as OpenFace's face 0 is never taken for Person 1.
    """
    links, speakers = tracks.speaker_links, tracks.speakers
    known = {fold_text(name): links.colour_of(name, number) for number, name in enumerate(speakers) if name}
    for number, person in reversed(list(enumerate(links.people))):
        for label in (person.label, person_key(f"/{person.label}")[1:]):
            known[fold_text(label)] = ("people", number)
    with_hands = [*tracks.of_kind(Hands), *tracks.of_kind(Poses)]
    hands = {signal.person for track in with_hands for signal in signals_in_track(track)}
    sides = {name: side for name in hands if (side := name.rpartition(", ")[2]) in SIDES}
    if len(sides) == len(set(sides.values())):  # one person's two hands have the colours of their sides
        known |= {fold_text(name): (side, 0) for name, side in sides.items()}
    names = hands | {signal.person for track in tracks.of_kind(Signals) for signal in track.signals}
    names |= {span.person for track in tracks.of_kind(SpanTiers) for span in track.spans}
    wanted = sorted(names - {""})
    strangers = [name for name in wanted if fold_text(name) not in known]
    own = {name: ("speakers", len(speakers) + number) for number, name in enumerate(strangers)}
    return {name: own.get(name) or known[fold_text(name)] for name in wanted}
