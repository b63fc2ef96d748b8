import pytest

from cuelens.core.errors import Cancelled
from cuelens.viewers.state import matches


@pytest.mark.parametrize("query", ["id:count", "reply:joy"])
def test_a_query_that_the_next_one_interrupts_is_no_error_and_leaves_nothing_behind(study, monkeypatch, query):
    monkeypatch.setattr(matches, "_STEPS_BETWEEN_CHECKS", 1)
    with pytest.raises(Cancelled):
        matches.find_matches(study, query, lambda: True)
    assert len(matches.find_matches(study, query).rows) == 1
