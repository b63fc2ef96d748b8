import pytest

from cuelens.core.errors import Cancelled
from cuelens.viewers.state import selection


@pytest.mark.parametrize("query", ["id:count", "reply:joy"])
def test_a_query_that_the_next_one_interrupts_is_no_error_and_leaves_nothing_behind(study, monkeypatch, query):
    monkeypatch.setattr(selection, "_STEPS_BETWEEN_CHECKS", 1)
    with pytest.raises(Cancelled):
        selection._find_matches(study, query, lambda: True)
    assert len(selection._find_matches(study, query).rows) == 1
