"""The menus that rename, merge and tie speakers, and give a turn to another."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMenu, QMessageBox, QWidget

from cuelens.core.errors import CueLensError
from cuelens.core.records import TrackFile, Turn
from cuelens.core.text import format_time
from cuelens.viewers.common.basic_widgets import escape_markup
from cuelens.viewers.state.speaker_editor import SpeakerEditor


def speaker_menu(
    speakers: SpeakerEditor, name: str, parent: QWidget, turn: tuple[Turn, TrackFile] | None = None
) -> QMenu:
    menu = _menu(parent)
    if turn:
        _add_turn(menu, speakers, *turn)
        menu.addSeparator()
    _add_speaker(menu, speakers, name, parent)
    _add_whole(menu, speakers, parent)
    return menu


def menu_of_all(speakers: SpeakerEditor, now: float, parent: QWidget) -> QMenu:
    """For the keyboard: each speaker, and the turns under the playhead."""
    menu = _menu(parent)
    for name in speakers.scene.tracks.speakers:
        _add_speaker(menu.addMenu(_plain(name or "Speech")), speakers, name, parent)
    menu.addSeparator()
    for turn, file in speakers.spoken:
        if turn.start <= now < turn.end:
            _add_turn(menu, speakers, turn, file, f"{turn.speaker}'s turn" if turn.speaker else "the turn")
    _add(menu, "Move the nearest edge to the playhead", partial(speakers.move_nearest_edge, now))
    _add_whole(menu, speakers, parent)
    return menu


def _add_speaker(menu: QMenu, speakers: SpeakerEditor, name: str, parent: QWidget) -> None:
    tracks = speakers.scene.tracks
    _add(menu, "Rename…" if name else "Name the speaker…", partial(_rename, speakers, name, parent))
    if others := [other for other in tracks.speakers if other and other != name]:
        into = menu.addMenu("Merge into")
        for other in others:
            _add(into, other, partial(speakers.rename, name, other))
    for own in speakers.merged_into(name):
        _add(menu, f"Separate {own} again", partial(speakers.separate, own))
    menu.addSeparator()
    if not (name and tracks.speaker_links.people):
        why = "name the speaker first" if tracks.speaker_links.people else "estimate the pose first"
        if tracks.speaker_links.people or speakers.scene.media.pictures:
            menu.addAction(f"Tie to a person: {why}").setEnabled(False)
        return
    stated, tie = speakers.stated_for(name), tracks.speaker_links.ties.get(name)
    for at, person in enumerate(tracks.speaker_links.people):
        guess = " (a guess: choose to confirm)" * bool(tie and tie.guessed and tie.person == at)
        _add(menu, f"Is {person.label}{guess}", partial(speakers.tie, name, person.key), stated == person.key)
    _add(menu, "Is nobody in view", partial(speakers.tie, name, ""), stated == "")
    _add(menu, "Guess who it is", partial(speakers.tie, name, None), stated is None)


def _add_turn(menu: QMenu, speakers: SpeakerEditor, turn: Turn, file: TrackFile, what: str = "the turn") -> None:
    to = menu.addMenu(_plain(f"Give {what} at {format_time(turn.start)} to"))
    for other in speakers.scene.tracks.speakers:
        if other and other != turn.speaker:
            _add(to, other, partial(speakers.give, turn, file, other))
    _add(to, "A new speaker", partial(speakers.give, turn, file, speakers.new_name()))


def _add_whole(menu: QMenu, speakers: SpeakerEditor, parent: QWidget) -> None:
    menu.addSeparator()
    _add(menu, "Save the speakers as WebVTT or RTTM…", partial(_save, speakers, parent))
    if speakers.is_corrected:
        _add(menu, "Drop all corrections to the speakers", speakers.reset)


def _save(speakers: SpeakerEditor, parent: QWidget) -> None:
    assert speakers.scene.clip
    dialog = QFileDialog(
        parent, "Save the speakers", f"{speakers.scene.clip.name}-speakers", "WebVTT (*.vtt);;RTTM (*.rttm)"
    )
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix("vtt")
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix("rttm" if "rttm" in chosen else "vtt"))
    if dialog.exec():
        try:
            speakers.save(Path(dialog.selectedFiles()[0]))
        except CueLensError as error:
            QMessageBox.warning(parent, "The speakers were not saved", escape_markup(str(error)))
    dialog.deleteLater()


def _rename(speakers: SpeakerEditor, name: str, parent: QWidget) -> None:
    words = escape_markup(f"A name for {name or 'the speaker'}. Another speaker's name merges the two.")
    new, accepted = QInputDialog.getText(parent, "Rename the speaker", words, text=name)
    if accepted:
        speakers.rename(name, new)


def _menu(parent: QWidget) -> QMenu:
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def _add(menu: QMenu, words: str, run: Callable[[], None], checked: bool | None = None) -> None:
    action = menu.addAction(_plain(words))
    action.setCheckable(checked is not None)
    action.setChecked(bool(checked))
    action.triggered.connect(lambda: run())


def _plain(words: str) -> str:
    return words.replace("&", "&&")
