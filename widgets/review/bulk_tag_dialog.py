"""The dialog that puts a bulk tag on many questions, or takes one off them."""

from collections.abc import Sequence

from PySide6.QtWidgets import QComboBox, QDialog, QWidget

from cuelens.core.text import count_of
from cuelens.viewers.common.basic_widgets import column, label, row
from cuelens.widgets.controls import Form, cancel_button, push_button


class BulkTagDialog(QDialog):
    """Once it is accepted, `tag` is the name, and `given` says whether to put it on or take it off."""

    def __init__(self, count: int, in_use: Sequence[str], removable: Sequence[str], parent: QWidget) -> None:
        """`removable` are the user's bulk tags on any of the questions."""
        super().__init__(parent)
        self.setWindowTitle("Bulk tag")
        self.given, self._removable = True, removable
        self.name = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.name.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.name.setCompleter(None)  # type: ignore[arg-type]  # it would turn a new "count" into the old "counting"
        self.name.addItems(list(dict.fromkeys([*removable, *in_use])))
        self.name.setCurrentIndex(-1)
        form = Form()
        form.add("&Tag", self.name, "Type a tag, or choose one that is in use")
        self.give = push_button(f"&Give it to {count_of(count, 'question')}", "Ctrl+Z undoes it", "primary")
        self.remove = push_button("Take it &off", "Take your bulk tag off these questions. Tags given by hand stay")
        self.remove.setVisible(bool(removable))
        cancel = cancel_button()
        self.give.clicked.connect(self.accept)
        self.remove.clicked.connect(self._take_off)
        cancel.clicked.connect(self.reject)
        about = label("Queries and Compare see the tag, but the questions do not count as reviewed.", "muted", True)
        buttons = row(self.remove, None, cancel, self.give)
        self.setLayout(column(form, about, buttons, spacing=8, margins=(16, 14, 16, 14)))
        self.name.currentTextChanged.connect(self._enable_buttons)
        self._enable_buttons()
        self.resize(480, 0)

    @property
    def tag(self) -> str:
        return self.name.currentText().strip()

    def _enable_buttons(self) -> None:
        self.give.setEnabled(bool(self.tag))
        self.remove.setEnabled(self.tag in self._removable)

    def _take_off(self) -> None:
        self.given = False
        self.accept()
