"""A reader that is registered from outside reaches the window with no other change."""

from PySide6.QtWidgets import QLabel, QMessageBox

from cuelens.app.window.opening import file_filters
from cuelens.app.window.settings import WindowSettings
from cuelens.app.window.welcome_window import WelcomeWindow
from tests.support.driving import answering, drop
from tests.support.new_readers import QUIZ, QuizReader, registered
from tests.support.reading import questions_of


def test_a_new_format_is_offered_and_a_dropped_file_of_it_is_imported(window, qtbot, write, sample):
    with registered(QuizReader()):
        assert "*.quiz" in file_filters()
        qtbot.addWidget(welcome := WelcomeWindow(WindowSettings()))
        assert any("Quiz" in label.text() for label in welcome.findChildren(QLabel))
        with answering({QMessageBox: lambda box: box.defaultButton().click()}):
            drop(window, write("more/door.quiz", QUIZ))
            qtbot.waitUntil(lambda: window.file_context.report is not None, timeout=60_000)
    assert {"Who waves?", "Who sits?"} <= {question.text for question in questions_of(sample)}
