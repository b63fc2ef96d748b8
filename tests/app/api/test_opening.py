import subprocess
import sys

import pytest

import cuelens
from cuelens.core.analysis import analyse
from cuelens.core.importing import study_for


def test_a_study_opens_with_what_the_older_names_give(sample, study):
    with cuelens.open(sample) as opened:
        assert opened.rows() == study.rows() != []
        assert analyse(opened, "audit") == analyse(study, "audit")


def test_a_new_name_makes_an_empty_study(tmp_path):
    with cuelens.open(tmp_path / "new" / "my.cuelens") as study:
        assert study.rows() == study.runs() == []
    assert (tmp_path / "new" / "my.cuelens").is_file()


@pytest.mark.parametrize("name", ["answers.csv", "clip.mp4", "results/"])
def test_a_missing_file_or_folder_does_not_become_a_study(tmp_path, name):
    with pytest.raises(cuelens.CueLensError, match="no such file or folder"):
        cuelens.open(f"{tmp_path}/{name}")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.filterwarnings("ignore::cuelens.CueLensWarning")
def test_a_folder_opens_as_the_windows_study_and_is_not_written_to(sample_folder, study):
    before = sorted(sample_folder.rglob("*"))
    with cuelens.open(sample_folder) as opened:
        assert opened.path == study_for([sample_folder])
        assert opened.score() == study.score()
    assert sorted(sample_folder.rglob("*")) == before


def test_nothing_is_loaded_before_it_is_needed(sample):
    script = f"""
import sys, cuelens
assert [name for name in sys.modules if name.startswith("cuelens.")] == []
study = cuelens.open({str(sample)!r})
study.rows()
study.analyse("scoreboard").save_chart(study.path.with_name("chart.svg"))
assert not {{"PySide6", "pandas", "torch"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-P", "-c", script], check=True)
