"""Says, for each kind of evidence, what is left out and what is masked as a control. Start with `base`."""

from cuelens.core.evidence.records import EvidenceKind

from .base import PassPlanner
from .frames import FramePlanner, SweepPlanner
from .people import BodyPartPlanner, PersonPlanner
from .regions import RegionPlanner
from .sound import SoundPlanner
from .words import WordPlanner

PLANNERS: dict[EvidenceKind, type[PassPlanner]] = {
    EvidenceKind.FRAMES: FramePlanner,
    EvidenceKind.SWEEP: SweepPlanner,
    EvidenceKind.REGIONS: RegionPlanner,
    EvidenceKind.PEOPLE: PersonPlanner,
    EvidenceKind.PARTS: BodyPartPlanner,
    EvidenceKind.WORDS: WordPlanner,
    EvidenceKind.SOUND: SoundPlanner,
}
