"""Reads ELAN annotation files: the tiers, or rows of annotations, that hold speech as turns, and any tier as spans."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

import numpy as np

from cuelens.core.block_file import FileVersion, file_version, is_settled
from cuelens.core.errors import FileError
from cuelens.core.records import Turn
from cuelens.core.text import parse_number
from cuelens.core.text_files import read_text
from cuelens.core.tracks import limits
from cuelens.core.tracks.signals import Span, by_lane

from .elan_writing import SPANS_TYPE, SPEECH_TYPE, TIER_PROPERTY

_SECONDS = {"milliseconds": 0.001, "PAL-frames": 1 / 25, "NTSC-frames": 1001 / 30000}
_NOT_SPEECH = re.compile(
    r"gestur|gaze|postur|comment|marker|translat|gloss|(?<![a-z])(notes?|head|hands?|face|scenes?|topics?|events?)(?![a-z])"
)
# Toolbox and FLEx keep a number on the tier that has the times, and the words on a tier under it.
_NUMBERING = re.compile(r"(?<![a-z])(ref|id|segnum)(?![a-z])")
_WORDING = re.compile(r"(?<![a-z])(tx|txt|text|transcription|utterances?|orth\w*)(?![a-z])")
_CHUNK = 1 << 16

_Span = tuple[float, float]


@dataclass(frozen=True)
class _Tier:
    """One row of annotations."""

    name: str
    participant: str
    type: str
    parent: str | None
    annotations: list[Element]
    stands_for: tuple[str, str] | None = None  # in CueLens's own export: the tier or speaker, and the run

    def is_called(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.search(f"{self.name} {self.type}".casefold()))

    @property
    def is_no_speech(self) -> bool:
        """Whether CueLens wrote it as spans, or else it is named for something other than speech."""
        return self.type == SPANS_TYPE or (self.type != SPEECH_TYPE and self.is_called(_NOT_SPEECH))

    @property
    def has_text(self) -> bool:
        return any(map(_text, self.annotations))


def tiers_in(path: Path) -> list[str]:
    """Returns the names of the tiers that have annotations."""
    return [tier.name for tier in _tiers(_document(path)) if tier.annotations]


def read(path: Path, wanted: str | None = None) -> list[Turn]:
    """Returns the turns on the tier of this name, or else on every tier of speech. Times are the media file's."""
    document = _document(path)
    tiers = _tiers(document)
    spans = _spans(path, document, tiers)
    chosen = _speech_tiers(tiers) if wanted is None else [tier for tier in tiers if tier.name == wanted]
    if wanted is not None and not chosen:
        raise FileError(path, f'it has no tier "{wanted}", only {", ".join(tier.name for tier in tiers[:12])}.')
    tier_counts = Counter(tier.participant for tier in chosen)
    turns = []
    for tier in chosen:
        speaker = tier.participant if tier.participant and tier_counts[tier.participant] == 1 else tier.name
        speaker = tier.stands_for[0] if tier.stands_for else speaker
        turns += [Turn(start, end, speaker, text) for start, end, text in _timed(path, tier, spans)]
    return turns


def read_spans(path: Path, *, besides_speech: bool = False) -> list[Span]:
    """Returns the annotations of every tier, or of those that are not read as speech. A participant is their person."""
    document = _document(path)
    tiers = _tiers(document)
    spans = _spans(path, document, tiers)
    wanted, found = tiers_besides_speech(path) if besides_speech else None, []
    for tier in tiers:
        name, run = tier.stands_for or (tier.name, "")
        for start, end, text in _timed(path, tier, spans) if wanted is None or tier.name in wanted else ():
            is_moment = tier.stands_for and round(1000 * (end - start)) == 1
            found.append(Span(name or tier.name, start, start if is_moment else end, text, tier.participant, run))
    return [span for lane in by_lane(found).values() for span in sorted(lane, key=lambda span: (span.start, span.end))]


def linked_media(path: Path) -> str:
    """Returns the name of the video or sound file that the annotations are timed by, or "" if the file names none."""
    media = _master_media(path, _document(path))
    return "" if media is None else _media_path(media).name


def may_hold_speech(path: Path) -> bool:
    """Returns False if every tier that has annotations is named for something else, such as gestures."""
    with suppress(FileError):  # reading it will say what is wrong
        top = [tier for tier in _tiers(_document(path)) if tier.parent is None and tier.annotations]
        return not top or not all(tier.is_no_speech for tier in top)
    return True


def tiers_besides_speech(path: Path) -> list[str]:
    """Returns the names of the tiers whose annotations are not read as speech, or none if the file cannot be read."""
    with suppress(FileError):
        tiers = _tiers(_document(path))
        spoken = _speech_tiers(tiers) if may_hold_speech(path) else []
        taken = {tier.name for tier in spoken} | {id(tier.annotations) for tier in spoken}  # with a child's words
        return [tier.name for tier in tiers if tier.annotations and not {tier.name, id(tier.annotations)} & taken]
    return []


def _timed(path: Path, tier: _Tier, spans: dict[str, _Span]) -> Iterator[tuple[float, float, str]]:
    for annotation in tier.annotations:
        name = annotation.get("ANNOTATION_ID", "")
        if name not in spans:
            raise FileError(path, "it has no times, nor a parent that has.", f"tier {tier.name}, annotation {name}")
        yield round(spans[name][0], 6), round(spans[name][1], 6), _text(annotation)


def _document(path: Path) -> Element:
    """Returns the file's XML. The last is cached, since it is read once for each kind of track."""
    version = file_version(path)
    return _cached_document(path, version) if is_settled(version) else _parse(path)


@lru_cache(1)
def _cached_document(path: Path, _version: FileVersion) -> Element:
    return _parse(path)


def _parse(path: Path) -> Element:
    """Parses the file, a piece at a time so that deep nesting is refused early."""
    limits.check_size(path, limits.SPEECH_BYTES)
    text = read_text(path).lstrip()
    if "<!ENTITY" in text:
        raise FileError(path, "it defines XML entities, which ELAN never does.")
    parser: XMLPullParser[Element] = XMLPullParser(("start", "end"))
    root, depth = None, 0
    try:
        for start in range(0, len(text), _CHUNK):
            parser.feed(text[start : start + _CHUNK])
            for event in parser.read_events():
                depth += 1 if event[0] == "start" else -1
                limits.check_nesting(path, depth)
                root = event[-1] if root is None else root
        parser.close()
    except ParseError as error:
        if root is not None:
            cut = depth > 0 and "</ANNOTATION_DOCUMENT>" not in text
            cause = "the file is cut off." if cut else f"its XML is damaged ({str(error).partition(':')[0]})."
            raise FileError(path, cause, f"line {error.position[0]}") from error
    if not isinstance(root, Element) or root.tag != "ANNOTATION_DOCUMENT":
        raise FileError(path, "this is not an ELAN file, or it is cut off: it has no ANNOTATION_DOCUMENT.")
    return root


def _tiers(document: Element) -> list[_Tier]:
    properties = {each.get("NAME"): each.text or "" for each in document.findall("HEADER/PROPERTY")}
    return [
        _Tier(
            tier.get("TIER_ID", ""),
            tier.get("PARTICIPANT", "").strip(),
            tier.get("LINGUISTIC_TYPE_REF", ""),
            tier.get("PARENT_REF") or None,
            tier.findall("ANNOTATION/*"),
            _stands_for(properties.get(TIER_PROPERTY + tier.get("TIER_ID", ""), "")),
        )
        for tier in document.findall("TIER")
    ]


def _stands_for(written: str) -> tuple[str, str] | None:
    with suppress(ValueError, RecursionError):
        match json.loads(written):
            case [str(tier), str(run)]:
                return tier, run
    return None


def _master_media(path: Path, document: Element) -> Element | None:
    """Returns the linked file that has the annotation file's name, or else the first."""
    media = document.findall("HEADER/MEDIA_DESCRIPTOR")
    return min(media, key=lambda file: _media_path(file).stem != path.stem, default=None)


def _media_path(media: Element) -> PurePosixPath:
    return PurePosixPath(unquote(media.get("MEDIA_URL", "")))


def _text(annotation: Element) -> str:
    return " ".join(annotation.findtext("ANNOTATION_VALUE", "").split())


def _speech_tiers(tiers: list[_Tier]) -> list[_Tier]:
    """Returns the tiers with no parent, less those that are named for something other than speech.

    If some of them name a participant, only tiers of the same types as those count.
    """
    top = [tier for tier in tiers if tier.parent is None and tier.annotations]
    top = [tier for tier in top if not tier.is_no_speech] or [tier for tier in top if tier.type != SPANS_TYPE]
    types = {tier.type for tier in top if tier.participant}
    children: dict[str | None, list[_Tier]] = {}
    for tier in tiers:
        children.setdefault(tier.parent, []).append(tier)
    return [_with_words(tier, children.get(tier.name, [])) for tier in top if not types or tier.type in types]


def _with_words(tier: _Tier, children: list[_Tier]) -> _Tier:
    """Returns a tier that has only numbers or no text with the annotations of its child that has the words."""
    if tier.has_text and not tier.is_called(_NUMBERING):
        return tier
    for child in children:
        if child.is_called(_WORDING) and child.has_text:
            return _Tier(tier.name, tier.participant or child.participant, tier.type, None, child.annotations)
    return tier


def _spans(path: Path, document: Element, tiers: list[_Tier]) -> dict[str, _Span]:
    """Returns each annotation's times by its id. Those that only refer to another share its time evenly."""
    slots = _slots(path, document)
    spans: dict[str, _Span] = {}
    parts: dict[str, list[list[str]]] = {}  # for an annotation, those under it on each tier
    for tier in tiers:
        spans |= _aligned(path, tier, slots)
        under: dict[str, list[str]] = {}
        for annotation in tier.annotations:
            if parent := annotation.get("ANNOTATION_REF"):
                under.setdefault(parent, []).append(annotation.get("ANNOTATION_ID", ""))
        for parent, names in under.items():
            parts.setdefault(parent, []).append(names)
    unvisited = list(spans)
    while unvisited:
        start, end = spans[parent := unvisited.pop()]
        for names in parts.pop(parent, []):
            share = (end - start) / len(names)
            spans |= {name: (start + index * share, start + (index + 1) * share) for index, name in enumerate(names)}
            unvisited += names
    return spans


def _slots(path: Path, document: Element) -> dict[str, float]:
    """Returns each time slot's seconds in the media file, or NaN for a slot that was never aligned."""

    def number(text: str, place: str) -> float:
        value = parse_number(text)
        if value is None or abs(value) > limits.SECONDS:
            raise FileError(path, f"{text[:40]!r} is not a time in milliseconds.", place)
        return value

    header = document.find("HEADER")
    unit = _SECONDS.get("" if header is None else header.get("TIME_UNITS", ""), 0.001)
    # TIME_ORIGIN is the moment of a media file at which the annotations' clock starts.
    media = _master_media(path, document)
    origin = 0.0 if media is None else number(media.get("TIME_ORIGIN") or "0", "TIME_ORIGIN")
    slots = {}
    for slot in document.findall("TIME_ORDER/TIME_SLOT"):
        name, written = slot.get("TIME_SLOT_ID", ""), slot.get("TIME_VALUE")
        slots[name] = (number(written, f"time slot {name}") + origin) * unit if written else np.nan
    return slots


def _aligned(path: Path, tier: _Tier, slots: dict[str, float]) -> dict[str, _Span]:
    """Returns the times of a tier's aligned annotations.

    Slots with no time are spread evenly between their neighbours on the tier, as ELAN shows them.
    """
    ends = {
        annotation.get("ANNOTATION_ID", ""): (
            annotation.get("TIME_SLOT_REF1", ""),
            annotation.get("TIME_SLOT_REF2", ""),
        )
        for annotation in tier.annotations
        if annotation.tag == "ALIGNABLE_ANNOTATION"
    }
    used = list(dict.fromkeys(slot for pair in ends.values() for slot in pair))
    if unknown := [slot for slot in used if slot not in slots]:
        raise FileError(path, f'it uses the time slot "{unknown[0][:40]}", which the file lacks.', f"tier {tier.name}")
    times = np.array([slots[slot] for slot in used])
    if not len(known := np.flatnonzero(np.isfinite(times))):
        return {}
    # Kept in `slots`, since the tiers under this one use the same slots.
    slots.update(zip(used, np.interp(np.arange(len(used)), known, times[known]).tolist(), strict=True))
    return {name: (slots[first], max(slots[first], slots[last])) for name, (first, last) in ends.items()}
