import shutil

import pytest

import cuelens
from cuelens.core.importing import import_files


@pytest.fixture(scope="session")
def _imported_sample(sample_folder):
    import_files(sample_folder.parent / "api.cuelens", [sample_folder])
    return sample_folder.parent


@pytest.fixture
def opened(_imported_sample, tmp_path, monkeypatch):
    """A copy of the sample study and its files, open in Python, in the working folder."""
    folder = shutil.copytree(_imported_sample, tmp_path / "work")
    monkeypatch.chdir(folder)
    with cuelens.open("api.cuelens") as study:
        yield study
