"""Finds what a card shows beside a reply that its `Answer` does not hold: the interval's notice and the follow-ups."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from cuelens.core.answer import Answer
from cuelens.core.cases import CaseSummary
from cuelens.core.study import follow_up_rows
from cuelens.viewers.common.basic_widgets import escape_markup
from cuelens.viewers.state.scene import Scene
from cuelens.viewers.state.selection import Selection

from .markup import coloured, muted

if TYPE_CHECKING:
    from cuelens.core.inference.follow_ups import FollowUp


class ReplyExtras(QObject):
    """Answers for the selected question only. It reads the study and the open clip, and no video file."""

    clip_opened = Signal()  # a notice may have become known

    def __init__(self, selection: Selection, scene: Scene) -> None:
        super().__init__(selection)
        self._selection, self._scene = selection, scene
        self.just_asked: object = None  # the follow-up that cards scroll to, until another question is selected
        scene.opened.connect(self.clip_opened)
        selection.selected.connect(self._forget_just_asked)

    def interval_notice(self, answer: Answer | None) -> str:
        """Returns a sentence if none of the answer's frames lies in the question's interval."""
        case, scene = self._selection.case, self._scene
        is_current = answer and answer.question == case.row and not scene.opening and scene.has_same_media(case.clip)
        if not (answer and case.question and is_current):
            return ""
        return CaseSummary(case.row, case.question, case.clip).interval_notice(answer, scene.media.pictures.get)

    def follow_ups(self, answer: Answer) -> list["FollowUp"]:
        study, question = self._selection.study, self._selection.case.question
        if question is None or not follow_up_rows.of_answer(study.db, question, answer):
            return []
        from cuelens.core.inference.follow_ups import follow_ups_of  # it is slow to import

        return follow_ups_of(study, question, answer)

    def follow_ups_markup(self, answer: Answer) -> str:
        """Returns what goes under the reply. One that has just been asked has the anchor "follow-up"."""
        paragraphs = []
        for follow_up in self.follow_ups(answer):
            anchor = '<a name="follow-up"></a>' if follow_up == self.just_asked else ""
            opening = muted("Follow-up, asked anew: " if follow_up.anew else "Follow-up: ")
            author = coloured(f"{follow_up.author}: ", "warning" if follow_up.stand_in else "muted")
            lines = [f"{opening}<b>{escape_markup(follow_up.asked)}</b>"]
            lines.append(anchor + author + escape_markup(follow_up.response))
            if follow_up.cautions:
                lines.append(muted(" ".join(follow_up.cautions)))
            paragraphs.append(f'<div style="margin-top: 6px">{"<br>".join(lines)}</div>')
        return "".join(paragraphs)

    def _forget_just_asked(self) -> None:
        self.just_asked = None
