import pytest

from cuelens.core.errors import CueLensError
from cuelens.core.registry import Registry


@pytest.fixture
def colours():
    colours = Registry("colour")
    colours.register("red", "#f00")
    colours.register("blue", "#00f")
    return colours


def test_entries_keep_the_order_in_which_they_were_registered(colours):
    assert (colours.names(), list(colours)) == (["red", "blue"], ["#f00", "#00f"])


def test_a_taken_name_is_refused_until_it_is_unregistered(colours):
    with pytest.raises(ValueError, match='colour "red" is registered already'):
        colours.register("red", "#e00")
    assert colours["red"] == "#f00"
    colours.unregister("red")
    assert "red" not in colours


def test_an_unknown_name_lists_the_known_ones(colours):
    with pytest.raises(CueLensError, match=r'no colour called "green"\. Use one of: red, blue\.'):
        colours["green"]
