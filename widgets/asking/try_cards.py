"""The answer that is being debugged, with each try beside it and what was observed in them."""

from PySide6.QtCore import QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QFrame, QLabel, QWidget

from cuelens.core.answer import Answer
from cuelens.core.answer_words import frames_words, headline, option_words
from cuelens.core.records import Finish, Kind, Question
from cuelens.core.scoring.mirrored_references import transformed_references
from cuelens.core.text import count_of
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import ElidedLabel, column, escape_markup, label, plain_tooltip, row
from cuelens.widgets.answers import markup
from cuelens.widgets.answers.markup import TextBox
from cuelens.widgets.answers.run_card import CARD_MARGINS, small_button

_STRIP = 38


class ProbabilityBars(QWidget):
    """Each option's probability, as a bar that fills its box."""

    def __init__(self, question: Question, answer: Answer) -> None:
        super().__init__()
        self.shares = answer.probabilities or {}
        self._said = answer.assessment.reading
        self.setFixedHeight(16)
        self.setAccessibleName(f"Probabilities: {markup.probability_words(answer)}")
        lines = [f"{share:.1%}  {option_words(question, key)}" for key, share in self.shares.items()]
        where = (
            "when asked for a letter afterwards"
            if answer.fields.get("probabilities_forced")
            else "as it wrote the letter"
        )
        self.setToolTip(plain_tooltip("\n".join([f"Among the options, {where}:", *lines])))

    def paintEvent(self, event: QPaintEvent) -> None:
        width = self.width() / max(len(self.shares), 1)
        with QPainter(self) as painter:
            for at, (key, share) in enumerate(self.shares.items()):
                box = QRectF(at * width, 0, width - 2, self.height())
                painter.fillRect(box, theme.colour("panel"))
                painter.fillRect(
                    QRectF(box.left(), 0, box.width() * share, box.height()), theme.colour("accent", alpha=150)
                )
                painter.setFont(theme.font(10, bold=key == self._said))
                painter.setPen(theme.colour("text"))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, f"{key} {share:.0%}" if width > 34 else key)


class PictureStrip(QAbstractButton):
    """Some of the pictures that the model was given. A click shows them all."""

    def __init__(self, words: str) -> None:
        super().__init__()
        self.images: list[QImage] = []
        self.setText(words)
        self.setToolTip(f"{words}. Click for the pictures and the prompt (I)")
        self.setFixedHeight(_STRIP)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def show_images(self, images: list[QImage]) -> None:
        self.images = images
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setFont(theme.font(11))
            painter.setPen(theme.colour("accent" if self.hasFocus() else "muted"))
            if self.images:
                width = min(2.5 * _STRIP, _STRIP * self.images[0].width() / self.images[0].height())
                count = max(1, min(len(self.images), int((self.width() - 30) // (width + 1))))
                for at in range(count):
                    image = self.images[round(at * (len(self.images) - 1) / max(count - 1, 1))]
                    painter.drawImage(QRectF(at * (width + 1), 0, width, _STRIP), image)
                if more := len(self.images) - count:
                    beside = self.rect().adjusted(round(count * (width + 1)) + 3, 0, 0, 0)
                    painter.drawText(beside, Qt.AlignmentFlag.AlignVCenter, f"+{more}")
            else:
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextWordWrap, self.text())
            if self.hasFocus():
                painter.drawRect(self.rect().adjusted(0, 0, -1, -1))


class TryCard(QFrame):
    pressed = Signal()
    promoted = Signal()

    def __init__(self, question: Question, answer: Answer, original: Answer) -> None:
        super().__init__()
        self.setObjectName("card")
        self.answer = answer
        self.setMinimumWidth(196)
        self.setMaximumWidth(300)
        is_try, outcome = answer is not original, answer.assessment.final.outcome
        self.title = ElidedLabel(answer.label if is_try else "Original", "title")
        head = row(self.title, spacing=4)
        head.setStretchFactor(self.title, 1)
        if is_try:
            self.promote = small_button(
                "arrow-up-bold-box-outline", "Promote to a run, where it counts", self.promoted.emit
            )
            self.promote.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            head.addWidget(self.promote)
        words = headline(question, answer)
        if is_try and outcome.value == "unjudged":
            words = ("Unchanged" if answer.is_same_as(original) else "Changed") + words.removeprefix("Unjudged")
        self.headline, mark = ElidedLabel(words, "title"), QLabel()
        self.headline.setStyleSheet(f"ElidedLabel {{ color: {theme.colour(theme.outcome_key(outcome)).name()} }}")
        mark.setPixmap(theme.verdict_mark(outcome))
        verdict = row(mark, self.headline, spacing=5)
        verdict.setStretchFactor(self.headline, 1)
        self.about = ElidedLabel(_about(answer, original), "warning" if answer.fields.get("stand_in") else "muted")
        self.remark = ElidedLabel(_as_shown(question, answer), "muted")
        self.reply = TextBox("Reply", f'<div style="font-size: 12px">{markup.reply_markup(answer)}</div>')
        self.odds, self.strip = ProbabilityBars(question, answer), PictureStrip(frames_words(answer))
        parts = head, self.about, verdict, self.remark, self.reply, self.odds, self.strip
        layout = column(*parts, spacing=3, margins=CARD_MARGINS)
        layout.setStretchFactor(self.reply, 1)
        self.setLayout(layout)
        self.odds.setVisible(bool(self.odds.shares))
        self.remark.setVisible(bool(self.remark.text()))
        QTimer.singleShot(0, self, lambda: self.reply.scrollToAnchor("read"))

    def sizeHint(self) -> QSize:
        return QSize(300, 120)

    def set_chosen(self, chosen: bool) -> None:
        self.setProperty("chosen", chosen)
        self.style().polish(self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.pressed.emit()


class ObservedCard(QFrame):
    def __init__(self, question: Question, original: Answer, tries: list[Answer]) -> None:
        from cuelens.core.inference.standard_tries import observations

        super().__init__()
        self.setObjectName("card")
        self.setFixedWidth(440)
        warning = theme.colour("warning").name()
        self.found = observations(question, original, tries)
        lines = [
            f'<span style="color: {warning}">{escape_markup(words)}</span>'
            if step == "stand_in"
            else f"{markup.mark_markup(attempt.assessment.final.outcome)} {escape_markup(words)}"
            if attempt
            else markup.muted(words)
            for step, words, attempt, _ in self.found
        ]
        self.text = TextBox("What was observed", f'<div style="font-size: 12px">{"<br>".join(lines)}</div>')
        self.setLayout(column(label("What was observed", "title"), self.text, spacing=2, margins=(9, 5, 6, 3)))


def _as_shown(question: Question, answer: Answer) -> str:
    """Why the reply or its verdict may seem not to fit the options above it."""
    key, order, notes = answer.assessment.reading, answer.shown.order, []
    if answer.finish is Finish.LENGTH:
        notes.append(f"Cut off at {count_of(answer.fields['new_tokens'], 'token')}.")
    elif answer.finish is Finish.FILTER:
        notes.append("The service withheld the reply.")
    if answer.shown.is_turned and (
        turned := transformed_references(question, answer.shown.mirrored, answer.shown.backwards)
    ):
        notes.append(f"{'Mirrored' if answer.shown.mirrored else 'Reversed'}, the reference is {' or '.join(turned)}.")
    if key in order and question.kind is Kind.CHOICE:
        notes.append(f"It saw {key} as {question.options[order.index(key)].key}.")
    return " ".join(notes)


def _about(answer: Answer, original: Answer) -> str:
    if answer is original:
        return original.run.name + " (frames reconstructed)" * bool(original.sampling)
    model = str(answer.fields["setup"]["model"]["name"]).rpartition("/")[2]
    return (
        "Stand-in: " * bool(answer.fields["stand_in"])
        + model
        + ", on an earlier answer" * (answer.parent != original.attempt)
    )
