import pytest

from cuelens.core.importing import import_files
from tests.support.backends import registered
from tests.support.cues import QUESTIONS, Commands, LookingBackend, write_cue


@pytest.fixture
def planted(path, write, capsys):
    """Makes a study of one question on a clip with a red square, and returns its commands."""

    def planted(questions=QUESTIONS, **cue):
        write_cue(path.with_name("clip.mp4"), **cue)
        import_files(path, [write("questions.csv", questions)])
        return Commands(path, capsys)

    LookingBackend.messages.clear()
    with registered("looking", LookingBackend):
        yield planted
