"""The Export dialog's controls for what a page, a movie or a figure shows besides the clip and the answers."""

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QWidget

from cuelens.core.cases import Extras, JointChoice
from cuelens.core.evidence.marks import GIVEN, REFERENCE
from cuelens.core.evidence.records import EvidenceKind
from cuelens.viewers.common.basic_widgets import column, described, row
from cuelens.widgets.controls import Dropdown, check_box


class ExtrasChoice(QWidget):
    """Has a box for each extra. `joint` is what the plot would show."""

    changed = Signal()

    def __init__(self, joint: JointChoice) -> None:
        super().__init__()
        self._joint = joint
        self._touched: set[QWidget] = set()  # the boxes that the user has set
        plotted = (
            f"the {joint.joint.replace('_', ' ')}'s {joint.measure}" if joint.joint else "the joint that moves most"
        )
        self.notes = check_box("N&otes", "Show reviewers' notes")
        self.tags = check_box("Ta&gs", "Show reviewers' tags")
        self.tries = check_box("&Tries", "Show what each model said when it was asked again with a change")
        self.plot = check_box("&Joint plot", f"Plot {plotted}, with the frames that the runs saw")
        self.signals = check_box("&Signals", "Show the clip's signals and spans, and reviewers' own tiers")
        self.signals.setChecked(True)
        self.evidence = check_box("Ev&idence", "Show what the answers rest on, as far as it has been measured")
        self.kind = described(Dropdown(), "Kind of evidence", "Show all the evidence, or one kind")
        self.kind.addItem("of every kind", "")
        for kind in EvidenceKind:
            self.kind.addItem(f"by {kind}", kind.value)
        self.wanted = described(Dropdown(), "Answer for the evidence", "The answer whose probability is shown")
        self.wanted.addItem("for the answer given", GIVEN)
        self.wanted.addItem("for the reference", REFERENCE)
        for choice in (self.kind, self.wanted):
            choice.setMinimumContentsLength(16)
            choice.setEnabled(False)
            self.evidence.toggled.connect(choice.setEnabled)
            choice.currentIndexChanged.connect(self.changed)
        for box in (self.notes, self.tags, self.tries, self.plot, self.signals, self.evidence):
            box.toggled.connect(lambda _, box=box: self._touched.add(box))
            box.toggled.connect(self.changed)
        boxes = row(self.notes, self.tags, self.tries, self.plot, self.signals, None, spacing=16)
        self.setLayout(column(boxes, row(self.evidence, self.kind, self.wanted, None, spacing=8)))

    @property
    def extras(self) -> Extras:
        return Extras(
            self.evidence.isChecked(),
            tuple(filter(None, [self.kind.currentData()])),
            self.wanted.currentData(),
            self.tries.isChecked(),
            self._joint if self.plot.isChecked() else None,
            self.notes.isChecked(),
            self.tags.isChecked(),
            self.signals.isChecked(),
        )

    def start_from(self, usual: Extras) -> None:
        """Sets the boxes of notes and tags as is usual for another kind of file, unless the user has set them."""
        for box, is_usual in ((self.notes, usual.notes), (self.tags, usual.tags)):
            if box not in self._touched:
                with QSignalBlocker(box):
                    box.setChecked(is_usual)
