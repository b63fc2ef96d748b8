"""Writes ELAN annotation files, in such a way that `elan.py` reads back the very turns and spans that were written.

ELAN lets no annotations overlap on a tier, and none be without length. So overlapping ones go on further tiers, and a
moment lasts a millisecond. A property of the file says, for each tier, which tier and run it stands for.
"""

import json
import mimetypes
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from cuelens.core.folders import relative
from cuelens.core.tracks.signals import Span, titled

SPEECH_TYPE, SPANS_TYPE = "CueLens speech", "CueLens spans"  # the types of the tiers
TIER_PROPERTY = "cuelens.tier:"  # before a tier's id, as the name of its property
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SCHEMA = {
    "FORMAT": "3.0",
    "VERSION": "3.0",
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}

_Annotation = tuple[int, int, str]  # its start and end in milliseconds, and its text


class TierToWrite(NamedTuple):
    """Spans that have one tier, person and run. For speech, the tier and the person are the speaker."""

    spans: Sequence[Span]  # none starts before 0
    is_speech: bool = False
    annotator: str = ""  # for an estimate, its models


class LinkedMedia(NamedTuple):
    """A video or a sound file that ELAN plays with the annotations."""

    path: Path
    origin: float  # its own time at the annotations' time 0, which is never negative


def document(tiers: Sequence[TierToWrite], media: Sequence[LinkedMedia], folder: Path) -> bytes:
    """Returns the contents of an ELAN file that is to lie in `folder`."""
    date = datetime.now().astimezone().isoformat(timespec="seconds")
    root = Element("ANNOTATION_DOCUMENT", {"AUTHOR": "", "DATE": date} | _SCHEMA)
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    header.extend(_descriptor(file, folder) for file in media)
    time_order, numbers = SubElement(root, "TIME_ORDER"), count(1)
    slots: list[tuple[int, int, Element, str]] = []  # each time, its place among equal ones, and who refers to it
    for tier_id, tier, annotations in _rows(tiers):
        first, kind = tier.spans[0], SPEECH_TYPE if tier.is_speech else SPANS_TYPE
        stands_for = json.dumps([first.tier, first.run])
        SubElement(header, "PROPERTY", NAME=TIER_PROPERTY + tier_id).text = stands_for
        optional = {"PARTICIPANT": _legal(first.person), "ANNOTATOR": _legal(tier.annotator)}
        element = SubElement(root, "TIER", {"LINGUISTIC_TYPE_REF": kind, "TIER_ID": tier_id})
        element.attrib |= {name: value for name, value in optional.items() if value}
        for start, end, text in annotations:
            wrapper = SubElement(element, "ANNOTATION")
            annotation = SubElement(wrapper, "ALIGNABLE_ANNOTATION", ANNOTATION_ID=f"a{next(numbers)}")
            SubElement(annotation, "ANNOTATION_VALUE").text = _legal(text)
            slots += [(start, 1, annotation, "TIME_SLOT_REF1"), (end, 0, annotation, "TIME_SLOT_REF2")]
    for number, (time, _, annotation, reference) in enumerate(sorted(slots, key=lambda slot: slot[:2]), 1):
        SubElement(time_order, "TIME_SLOT", TIME_SLOT_ID=f"ts{number}", TIME_VALUE=str(time))
        annotation.set(reference, f"ts{number}")
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(slots) // 2)
    for kind in (SPEECH_TYPE, SPANS_TYPE):
        SubElement(root, "LINGUISTIC_TYPE", GRAPHIC_REFERENCES="false", LINGUISTIC_TYPE_ID=kind, TIME_ALIGNABLE="true")
    indent(root, "    ")
    return bytes(tostring(root, "UTF-8", xml_declaration=True))


def _descriptor(file: LinkedMedia, folder: Path) -> Element:
    nearby = relative(file.path, folder)
    descriptor = Element(
        "MEDIA_DESCRIPTOR",
        MEDIA_URL=f"file:///{file.path.as_posix().lstrip('/')}",
        MIME_TYPE=mimetypes.guess_type(file.path.name)[0] or "video/*",
        RELATIVE_MEDIA_URL=nearby if nearby.startswith("..") else f"./{nearby}",
    )
    if origin := round(1000 * file.origin):
        descriptor.set("TIME_ORIGIN", str(origin))
    return descriptor


def _rows(tiers: Sequence[TierToWrite]) -> Iterator[tuple[str, TierToWrite, list[_Annotation]]]:
    """Yields ELAN's tiers, each with an id of its own and annotations that do not overlap."""
    taken: set[str] = set()
    for tier in tiers:
        rows: list[list[_Annotation]] = []
        for span in sorted(tier.spans, key=lambda span: (span.start, -span.end)):
            start = round(1000 * span.start)
            row = next((row for row in rows if row[-1][1] <= start), None)
            if row is None:
                rows.append(row := [])
            row.append((start, max(round(1000 * span.end), start + 1), span.label))
        for row in rows:
            first = tier.spans[0]
            title = " ".join(_legal(titled(first.tier, first.person, first.run)).split()) or "Speech"
            ids = (title if number == 1 else f"{title} {number}" for number in count(1))
            taken.add(tier_id := next(each for each in ids if each not in taken))
            yield tier_id, tier, row


def _legal(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)
