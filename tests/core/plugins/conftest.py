import pytest

from tests.support.plugins import pip_install_example, write_example_files
from tests.support.windows import open_window

__all__ = ["open_window"]


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """The folder into which pip has installed the example plug-in."""
    return pip_install_example(tmp_path_factory.mktemp("example"))


@pytest.fixture
def files(tmp_path):
    return write_example_files(tmp_path / "files")
