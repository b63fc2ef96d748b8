"""Works out the caption under the picture, and the words that are known only of the whole clip."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QObject, Signal

from .clock import Clock
from .scene import Scene

_MOST_SPEAKERS = 3


def untimed_words(fields: Mapping[str, Any]) -> str:
    """Returns the transcript in a clip's fields, after its speaker if that is known."""
    speaker, words = fields.get("speaker"), str(fields.get("transcript") or "")
    return f"{speaker}: {words}" if speaker and words else words


def untimed_facts(scene: Scene) -> dict[str, str]:
    """Returns what is known of the clip as a whole, such as its transcript, by title."""
    fields, transcript = scene.fields, untimed_words(scene.fields)
    facts = {
        "Transcript": transcript,
        "Speaker": None if transcript else fields.get("speaker"),
        "Speech emotion": fields.get("speech_emotion"),
        "Description": fields.get("caption"),
    }
    return {title: str(words) for title, words in facts.items() if words}


class Captions(QObject):
    """Follows the clock, and keeps in `text` the words being spoken. The video and body panes draw it."""

    changed = Signal()

    def __init__(self, clock: Clock, scene: Scene, parent: QObject) -> None:
        super().__init__(parent)
        self._clock, self._scene = clock, scene
        self.shown = True
        self.text = ""
        for signal in (clock.moved, scene.cleared, scene.tracks_loaded, scene.tracks_moved):
            signal.connect(self._update)

    def set_shown(self, shown: bool) -> None:
        self.shown = shown
        self._update()

    def _update(self) -> None:
        text = self._current_text() if self.shown and not self._scene.loading else ""
        if text != self.text:
            self.text = text
            self.changed.emit()

    def _current_text(self) -> str:
        scene, now = self._scene, self._clock.time
        turns = [turn for turn in scene.tracks.turns if turn.start <= now < turn.end]
        if lines := [f"{turn.speaker}: {turn.text}" if turn.speaker else turn.text for turn in turns if turn.text]:
            return "\n".join(lines[-_MOST_SPEAKERS:])
        if (words := untimed_words(scene.fields)) and not any(turn.text for turn in scene.tracks.turns):
            return words
        # With no picture to look at, who speaks is worth showing even without their words.
        names = list(dict.fromkeys(turn.speaker for turn in turns if turn.speaker))
        return f"Speaking: {', '.join(names)}" if names and not scene.media.pictures else ""
