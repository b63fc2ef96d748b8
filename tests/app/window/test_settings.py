"""Panes save and restore themselves, and the settings file stores what they hand it."""

import json

from PySide6.QtCore import QSettings

from cuelens.app.window.main_window import MainWindow
from cuelens.app.window.settings import WindowSettings
from cuelens.core.folders import settings_file
from tests.support.driving import press


class Ruler:
    """A pane that the settings have never heard of."""

    def __init__(self, units=None, origin=None):
        self.units, self.origin = units, origin

    def save_settings(self, saved):
        saved.general["units"] = self.units
        saved.of_study()["origin"] = self.origin

    def restore_settings(self, saved):
        self.units, self.origin = saved.general.get("units"), saved.of_study().get("origin")


def restored_ruler(study_uid):
    ruler = Ruler()
    ruler.restore_settings(WindowSettings().load(study_uid))
    return ruler.units, ruler.origin


def test_a_new_pane_has_settings_for_all_studies_and_for_one_and_other_panes_leave_them_alone(qapp, tmp_path):
    WindowSettings().save("first", tmp_path / "first.cuelens", [Ruler("cm", 3)])
    WindowSettings().save("first", tmp_path / "first.cuelens", [])
    assert (restored_ruler("first"), restored_ruler("second")) == (("cm", 3), ("cm", None))


def test_the_players_and_the_stages_settings_come_back(open_window, sample):
    first = open_window(sample, WindowSettings())
    press(first, "Shift+Down", "M", "L", "Shift+C", "Shift+L")
    first.close()
    window = open_window(sample, WindowSettings())
    assert (window.player.volume, window.player.muted, window.clock.looping) == (0.9, True, False)
    assert (window.stage.video.boxes_shown, window.stage.timeline.is_folded) == (False, True)


def test_a_damaged_section_costs_only_what_it_remembered(open_window, study):
    file = QSettings(str(settings_file()), QSettings.Format.IniFormat)
    file.setValue("window", '{"volume": 0.')
    file.setValue(f"studies/{study.uid}", json.dumps({"question": "sample/why", "view": "audit"}))
    file.sync()
    window = open_window(study.path, WindowSettings())
    assert (window.player.volume, window.selection.case.question.id, window.pages.compare.view) == (1, "why", "audit")


def test_without_settings_the_window_has_a_laptops_size(open_window, sample):
    window = MainWindow(sample)
    window.show()
    assert (window.width(), window.height()) == (1366, 768)
