"""The cards shown while debugging: one for the original answer and for each try, and one for what was observed."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QFrame, QLabel, QWidget

from cuelens.core.answer import Answer
from cuelens.core.answer_words import frames_words, headline, option_words
from cuelens.core.records import Finish, Outcome, Question
from cuelens.core.scoring.kinds import kind_of
from cuelens.core.scoring.verdicts import as_turned
from cuelens.core.text import count_of
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import ElidedLabel, column, escape_markup, label, plain_tooltip, row
from cuelens.widgets.answers.markup import TextBox, coloured, mark_markup, muted, probability_words, reply_markup
from cuelens.widgets.answers.reply_extras import ReplyExtras
from cuelens.widgets.answers.run_card import CARD_MARGINS, small_button

if TYPE_CHECKING:
    from cuelens.core.inference.standard_tries import TryObservation

_STRIP_HEIGHT = 38


class ProbabilityBars(QWidget):
    """Shows each option's probability as a bar that fills part of the option's box."""

    def __init__(self, question: Question, answer: Answer) -> None:
        super().__init__()
        self.shares = answer.probabilities or {}
        self._chosen_option = answer.assessment.reading
        self.setFixedHeight(16)
        self.setAccessibleName(f"Probabilities: {probability_words(answer)}")
        lines = [f"{share:.1%}  {option_words(question, key)}" for key, share in self.shares.items()]
        is_forced = answer.fields.get("probabilities_forced")
        moment = "when asked for a letter afterwards" if is_forced else "as it wrote the letter"
        self.setToolTip(plain_tooltip("\n".join([f"Among the options, {moment}:", *lines])))

    def paintEvent(self, event: QPaintEvent) -> None:
        width = self.width() / max(len(self.shares), 1)
        with QPainter(self) as painter:
            for position, (key, share) in enumerate(self.shares.items()):
                box = QRectF(position * width, 0, width - 2, self.height())
                painter.fillRect(box, theme.colour("panel"))
                bar = QRectF(box.left(), 0, box.width() * share, box.height())
                painter.fillRect(bar, theme.colour("accent", alpha=150))
                painter.setFont(theme.font(10, bold=key == self._chosen_option))
                painter.setPen(theme.colour("text"))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, f"{key} {share:.0%}" if width > 34 else key)


class PictureStrip(QAbstractButton):
    """Shows as many of the pictures that the model was given as fit, or else a few words. A click shows them all."""

    def __init__(self, words: str) -> None:
        super().__init__()
        self.images: list[QImage] = []
        self.setText(words)
        self.setToolTip(f"{words}. Click for the pictures and the prompt (I)")
        self.setFixedHeight(_STRIP_HEIGHT)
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
                self._paint_images(painter)
            else:
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextWordWrap, self.text())
            if self.hasFocus():
                painter.drawRect(self.rect().adjusted(0, 0, -1, -1))

    def _paint_images(self, painter: QPainter) -> None:
        """Paints pictures spread evenly from the first to the last, and then how many more there are."""
        width = _STRIP_HEIGHT * min(2.5, self.images[0].width() / self.images[0].height())
        count = max(1, min(len(self.images), int((self.width() - 30) // (width + 1))))
        for position in range(count):
            image = self.images[round(position * (len(self.images) - 1) / max(count - 1, 1))]
            painter.drawImage(QRectF(position * (width + 1), 0, width, _STRIP_HEIGHT), image)
        if more := len(self.images) - count:
            beside = self.rect().adjusted(round(count * (width + 1)) + 3, 0, 0, 0)
            painter.drawText(beside, Qt.AlignmentFlag.AlignVCenter, f"+{more}")


class TryCard(QFrame):
    """Shows one try, or the original answer: what differs, the verdict, the reply, its probabilities and pictures."""

    pressed = Signal()
    promoted = Signal()

    def __init__(self, question: Question, answer: Answer, original: Answer, extras: ReplyExtras) -> None:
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
        if is_try and outcome is Outcome.UNJUDGED:
            words = ("Unchanged" if answer.is_same_as(original) else "Changed") + words.removeprefix("Unjudged")
        self.headline, mark = ElidedLabel(words, "title"), QLabel()
        self.headline.setStyleSheet(f"ElidedLabel {{ color: {theme.colour(theme.outcome_key(outcome)).name()} }}")
        mark.setPixmap(theme.verdict_mark(outcome))
        verdict = row(mark, self.headline, spacing=5)
        verdict.setStretchFactor(self.headline, 1)
        self.about = ElidedLabel(_author_of(answer, original), "warning" if answer.fields.get("stand_in") else "muted")
        self.remark = ElidedLabel()
        follow_ups = extras.follow_ups_markup(answer)
        self.reply = TextBox("Reply", f'<div style="font-size: 12px">{reply_markup(answer)}{follow_ups}</div>')
        self.probabilities, self.strip = ProbabilityBars(question, answer), PictureStrip(frames_words(answer))
        parts = head, self.about, verdict, self.remark, self.reply, self.probabilities, self.strip
        layout = column(*parts, spacing=3, margins=CARD_MARGINS)
        layout.setStretchFactor(self.reply, 1)
        self.setLayout(layout)
        self.probabilities.setVisible(bool(self.probabilities.shares))
        self._question, self._extras = question, extras
        extras.clip_opened.connect(self._show_remark)
        self._show_remark()
        for anchor in ("read", "follow-up"):  # the second is there only if one has just been asked
            QTimer.singleShot(0, self, partial(self.reply.scroll_if_there, anchor))

    def _show_remark(self) -> None:
        notice = "No frame in the interval. " if self._extras.interval_notice(self.answer) else ""
        self.remark.setText(notice + _remark_on(self._question, self.answer))
        self.remark.setObjectName("warning" if notice else "muted")
        self.remark.style().polish(self.remark)
        self.remark.setVisible(bool(self.remark.text()))

    def sizeHint(self) -> QSize:
        return QSize(300, 120)

    def set_chosen(self, chosen: bool) -> None:
        self.setProperty("chosen", chosen)
        self.style().polish(self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.pressed.emit()


class ObservedCard(QFrame):
    """Shows the sentences that "Why wrong?" ends in, above a line for each standard try. It is hidden without any."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setFixedWidth(440)
        self.title, self.text = label(style="title"), TextBox("What was observed")
        self.observations: list[TryObservation] = []
        self._conclusions: list[str] = []
        self.setLayout(column(self.title, self.text, spacing=2, margins=(9, 5, 6, 3)))
        self.hide()

    def show_observations(self, observations: "list[TryObservation]") -> None:
        self.observations = observations
        self.show_conclusions(self._conclusions)

    def show_conclusions(self, conclusions: list[str]) -> None:
        """A stand-in is named once, above everything else."""
        self._conclusions = conclusions
        cautions = [each for each in self.observations if each.step == "stand_in"]
        sentences = [words for words in conclusions if words not in (each.words for each in cautions)]
        opening = " ".join([*map(_observation_markup, cautions), *map(escape_markup, sentences)])
        unsaid = (each for each in self.observations if each not in cautions and each.words not in sentences)
        lines = "<br>".join(map(_observation_markup, unsaid))
        parts = (f'<div style="font-size: 12px; margin-bottom: 6px">{part}</div>' for part in (opening, lines) if part)
        scrolled = self.text.verticalScrollBar().value()
        self.text.setHtml("".join(parts))
        self.text.verticalScrollBar().setValue(scrolled)
        self.setVisible(bool(self.observations))


def _observation_markup(observation: "TryObservation") -> str:
    if observation.step == "stand_in":
        return coloured(observation.words, "warning")
    if observation.attempt:
        return f"{mark_markup(observation.attempt.assessment.final.outcome)} {escape_markup(observation.words)}"
    return muted(observation.words)


def _remark_on(question: Question, answer: Answer) -> str:
    """Returns why the reply or its verdict may seem not to fit the question's options, or an empty string."""
    key, shown, notes = answer.assessment.reading, answer.shown, []
    if answer.finish is Finish.LENGTH:
        notes.append(f"Cut off at {count_of(answer.fields['new_tokens'], 'token')}.")
    elif answer.finish is Finish.FILTER:
        notes.append("The service withheld the reply.")
    kind, turned = kind_of(question), as_turned(question, shown)
    if shown.is_turned and turned.references:
        references = " or ".join(turned.references) if kind.picks_one else kind.reference_words(turned)
        notes.append(f"{'Mirrored' if shown.mirrored else 'Reversed'}, the reference is {references}.")
    if key and shown.order and question.is_lettered:
        letters = dict(zip(shown.order, dict(question.options), strict=False))
        notes.append(f"It saw {key} as {kind.with_keys(key, letters)}.")
    return " ".join(notes)


def _author_of(answer: Answer, original: Answer) -> str:
    """Returns the line that says who gave an answer: the original's run, or a try's model."""
    if answer is original:
        return f"{original.run.name} (frames reconstructed)" if original.sampling else original.run.name
    author = str(answer.fields["setup"]["model"]["name"]).rpartition("/")[2]
    if answer.fields["stand_in"]:
        author = f"Stand-in: {author}"
    return author if answer.parent == original.attempt else f"{author}, on an earlier answer"
