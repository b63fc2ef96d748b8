"""The card that lists the tries and questions which wait for their turn, and lets the user remove them."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QMenu, QScrollArea

from cuelens.viewers.common.basic_widgets import ElidedLabel, clear_layout, column, label, layout_widget, row
from cuelens.viewers.state.model_queue import ModelQueue, ModelTask
from cuelens.widgets.answers.run_card import CARD_MARGINS, small_button


class WaitingCard(QFrame):
    """Shows the quick tasks behind the one that is being answered, in order. It is hidden while there are none."""

    def __init__(self, queue: ModelQueue) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setFixedWidth(190)
        self._queue = queue
        self.tasks: list[ModelTask] = []
        self.title = label(style="title")
        self._rows = column(spacing=2)
        inside = layout_widget(column(self._rows, None, spacing=0))
        inside.setObjectName("clear")
        area = QScrollArea(widgetResizable=True)
        area.setWidget(inside)
        area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(column(self.title, area, spacing=3, margins=CARD_MARGINS))
        self.hide()
        queue.changed.connect(self._refresh)

    def choose_one_to_remove(self) -> None:
        """Lists what waits in a menu, for the keyboard."""
        if not self.tasks:
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for task in self.tasks:
            menu.addAction(f"Remove: {task.title.replace('&', '&&')}", partial(self._queue.cancel, task))
        menu.popup(self.mapToGlobal(self.title.geometry().bottomLeft()))
        menu.setActiveAction(menu.actions()[0])

    def _refresh(self) -> None:
        tasks = [task for task in self._queue.tasks if task.is_quick and task.is_open][1:]
        if tasks == self.tasks:
            return
        self.tasks = tasks
        self.title.setText(f"{len(tasks)} waiting")
        clear_layout(self._rows)
        for task in tasks:
            name = ElidedLabel(task.title)
            line = row(name, small_button("close", f"Remove {task.title}", partial(self._queue.cancel, task)))
            line.setStretchFactor(name, 1)
            line_widget = layout_widget(line)
            line_widget.setObjectName("clear")
            self._rows.addWidget(line_widget)
        self.setVisible(bool(tasks))
