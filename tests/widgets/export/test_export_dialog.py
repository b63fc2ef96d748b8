"""The Export dialog."""

from cuelens.core.cases import Extras, slides_for
from cuelens.core.export import exporting
from cuelens.core.export.exporting import KINDS
from cuelens.widgets.export.export_dialog import ExportDialog
from tests.support.driving import answering, go_to
from tests.widgets.review.test_review_keys import keys


def test_the_dialog_says_what_the_command_says_and_follows_each_choice(window, qtbot, tmp_path):
    window.share_context.export_folder, study, said = tmp_path, window.selection.study, []
    go_to(window, "count")

    def choose(dialog):
        def read():
            qtbot.waitUntil(lambda: bool(dialog.contents.toPlainText()), timeout=30_000)
            said.append(dialog.contents.toPlainText().splitlines())

        read()
        dialog.kind.setCurrentRow([kind.ending for kind in KINDS].index(".cuelens"))
        read()
        said.append((dialog.names.isEnabled(), dialog.whole_clips.isEnabled()))
        dialog.kind.setCurrentRow(0)
        dialog.names.setChecked(True)
        dialog.extras_choice.tags.setChecked(False)
        dialog.extras_choice.tries.setChecked(True)
        dialog.kind.setCurrentRow(1)
        assert dialog.extras == Extras(tries=True)  # a movie does not start with notes
        dialog.kind.setCurrentRow(0)
        read()
        dialog.accept()

    with answering({ExportDialog: choose}):
        keys(window, "Ctrl+E")

    def expected(rows, name, **options):
        return exporting.describe(study, exporting.ExportRequest(slides_for(study, rows), tmp_path / name, **options))

    page, part, enabled, named = said
    assert page == expected([1], "a.html") != named
    assert named == expected([1], "a.html", names=True, extras=Extras(tries=True, notes=True))
    assert (part, enabled) == (expected([1, 2, 3, 4], "a.cuelens"), (False, True))
    assert "p3" in (tmp_path / "count.html").read_text()
