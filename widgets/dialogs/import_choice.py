"""The dialog that asks how an import should go on, where a file can be read or joined in several ways."""

from PySide6.QtWidgets import QButtonGroup, QDialog, QRadioButton, QWidget

from cuelens.core.errors import ImportChoice, InDoubt
from cuelens.core.text import count_of
from cuelens.viewers.common.basic_widgets import column, described, label, row
from cuelens.widgets.controls import cancel_button, check_box, push_button


class ImportChoiceDialog(QDialog):
    """Offers the choices of a doubt. Once it is accepted, the caller reads `choice` and `for_all`.

    No choice is made at first, so that a stray Return changes nothing.
    """

    def __init__(self, doubt: InDoubt, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Nothing has been imported yet")
        self._doubt = doubt
        self.buttons = QButtonGroup(self)
        entries = []
        for index, choice in enumerate(doubt.choices):
            title = choice.title or f"Reading {index + 1}"
            button = described(QRadioButton(f"&{index + 1}   {title.replace('&', '&&')}"), title, choice.does)
            self.buttons.addButton(button, index)
            entries.append(column(button, row(label(choice.does, "muted", True), margins=(24, 0, 0, 0)), spacing=2))
        others = count_of(len(doubt.alike), "other file")
        self.for_all = check_box(
            f"The same for the {others} with &these choices", "\n".join(path.name for path in doubt.alike)
        )
        self.go, cancel = push_button("&Import", "Go on with this choice", "primary"), cancel_button()
        self.go.setEnabled(False)
        self.buttons.idToggled.connect(lambda *_: self.go.setEnabled(True))
        self.go.clicked.connect(self.accept)
        cancel.clicked.connect(self.reject)
        question = label(doubt.question[:1].upper() + doubt.question[1:], wrap=True)
        heading, buttons = label(doubt.path.name, "title", True), row(None, cancel, self.go)
        self.setLayout(column(heading, question, *entries, self.for_all, buttons, spacing=12, margins=(16,) * 4))
        self.for_all.setVisible(bool(doubt.alike))
        self.setMinimumWidth(600)

    @property
    def choice(self) -> ImportChoice:
        return self._doubt.choices[self.buttons.checkedId()]
