"""Presents a reel. Each case starts with its clip and question, and a key then reveals people, models and verdicts."""

from collections.abc import Mapping, Sequence

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from cuelens.core.cases import CaseSummary, summarise
from cuelens.core.review.reels import Slide
from cuelens.viewers.playback.player import Player
from cuelens.widgets.review.commands import ReviewCommands

from .case_sheet import MOST_MODELS, Reveal
from .mode_panel import ModePanel
from .received_frames import ReceivedFrames


class Presenter(ModePanel):
    """Holds the slide on show (`place`, `case`) and how much of it is revealed. The keys of the mode change both."""

    page = "present"
    case: CaseSummary

    def __init__(
        self, reviewer: ReviewCommands, player: Player, actions: Mapping[str, QAction], video: QWidget, title: str,
        slides: Sequence[Slide],
    ) -> None:  # fmt: skip
        super().__init__(reviewer, player, actions, 24)
        self._title, self._slides = title, slides
        self.place, self.reveal = 0, Reveal.NOTHING
        self.received = ReceivedFrames(player, self.selection.study, video)
        player.clock.changed.connect(self._follow_playing)
        self._next = self.key("present.next", "→", "")
        self.lay_out([], [self._next, self.key("present.received", "R", "What a model received")])

    def start(self) -> None:
        self.go(0)

    def shut_down(self) -> None:
        self.received.shut_down()
        self.received.hide()
        self.received.deleteLater()

    def step(self, direction: int) -> None:
        """Reveals one step more (1) or less (-1), and goes on to the next or the previous case at either end."""
        if self.reveal + direction in tuple(Reveal):
            self._show(Reveal(self.reveal + direction))
        else:
            self.go(self.place + direction, Reveal.VERDICTS if direction < 0 else Reveal.NOTHING)

    def go(self, place: int, reveal: Reveal = Reveal.NOTHING) -> None:
        """Shows the slide at this place, if there is one."""
        if 0 <= place < len(self._slides):
            self.received.stop()
            self.place = place
            (self.case,) = summarise(self.selection.study, [self._slides[place]])
            self.show_question(self.case.row)
            self.selection.show_only([model.run for model in self.case.models[:MOST_MODELS]])
            self._show(reveal)

    def replay(self) -> None:
        """Shows what the next model received in place of the clip. After the last model, the clip comes back."""
        answers = [model.answer for model in self.case.models[:MOST_MODELS]]
        following = answers.index(self.received.answer) + 1 if self.received.answer else 0
        if following < len(answers):
            self.player.scene.set_blind(True)
            self.leave.show_state(False, "Back to the clip")
            self.received.play(answers[following], self.case.clip)
        else:
            self.back_to_clip()

    def back_to_clip(self) -> bool:
        """Shows the clip again, and returns whether a model's frames were in its place."""
        was_away = self.received.answer is not None
        self.received.stop()
        self.leave.show_state(False, "Leave")
        self.player.scene.set_blind(self.reveal is Reveal.NOTHING)
        if was_away:
            self.player.rewind()
            self.player.play()
        return was_away

    def _follow_playing(self) -> None:
        """Goes back to the clip when it plays, so that its sound is not taken for that of a model which had none."""
        if (answer := self.received.answer) and self.player.clock.playing and not answer.run.settings.get("audio"):
            self.back_to_clip()

    def _show(self, reveal: Reveal) -> None:
        self.reveal = reveal
        self.back_to_clip()
        self.sheet.show_case(self.case, reveal)
        self.status.setText(f"{self._title}  ·  {self.place + 1} of {len(self._slides)}")
        next_words = {
            Reveal.NOTHING: "People" if self.case.people else "Reference",
            Reveal.PEOPLE: "Models",
            Reveal.MODELS: "Verdicts",
            Reveal.VERDICTS: "Next case" if self.place + 1 < len(self._slides) else "That was the last",
        }
        self._next.show_state(False, next_words[reveal])
