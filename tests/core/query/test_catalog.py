"""What a connection keeps in memory across writes is what a new one would read."""

import numpy as np
import pytest

from cuelens.core.merge.merging import merge
from cuelens.core.query.catalog import NOT_ASKED
from cuelens.core.query.language import select
from cuelens.core.query.scores import run_scores
from cuelens.core.records import Outcome, Status
from cuelens.core.review.marking import mark
from cuelens.core.scoring.metrics import Proportion
from cuelens.core.study import Study, run_changes
from tests.support.reviewing import answer_as, revise, undo

QUERIES = ("wrong:any", "right:all", "is:reviewed", "is:dropped", "is:suspect", "tag:x", "ref:A", "jumps")


def state_of(study):
    with study.reading():
        catalog = study.catalog
        selected = [select(catalog, query).tolist() for query in QUERIES]
        return selected, study.score(), catalog.edits, catalog.setups, catalog.edit_index.reviewed("tester").tolist()


def test_after_each_kind_of_write_both_the_writer_and_another_connection_see_it(study, sample, tmp_path):
    def run(name):
        return study.catalog.find_run(name)

    study.save_as(copy := tmp_path / "copy.cuelens")
    with Study(copy) as earlier:
        mark(earlier, [3], run("alpha"), verdict=Outcome.WRONG, tags=["x"])
    writes = [
        lambda: mark(study, [1], run("alpha"), verdict=Outcome.WRONG),
        lambda: undo(study),
        lambda: mark(study, [2], status=Status.DROPPED, author="other"),
        lambda: merge(study, [copy]),  # edits that are older than their author's last
        lambda: revise(study, "count", text="How many jumps?", references=("A",)),
        lambda: answer_as(study, "p1", 3, "joy"),
        lambda: run_changes.set_removed(study, run("blind"), True),
    ]
    with Study(sample) as other:
        for write in writes:
            before = state_of(study)
            assert state_of(other) == before
            write()
            with Study(sample) as new:
                assert state_of(study) == state_of(other) == state_of(new) != before


def test_what_was_read_in_a_failed_transaction_is_forgotten(study):
    before = state_of(study)
    with pytest.raises(KeyError), study.transaction(keeps_questions=True):
        mark(study, [1], study.catalog.runs[0], verdict=Outcome.WRONG, status=Status.DROPPED)
        assert state_of(study) != before
        raise KeyError
    assert state_of(study) == before


def test_a_verdict_leaves_the_other_runs_in_memory_and_connections_share_them(study, sample):
    first, second, *_ = study.catalog.runs
    before_verdict = study.catalog.outcomes_of(second)
    mark(study, [1], first, verdict=Outcome.WRONG)
    with Study(sample) as other:
        assert study.catalog.outcomes_of(second) is other.catalog.outcomes_of(second) is before_verdict


def test_counting_gives_the_interval_that_summing_each_clip_gives():
    chance = np.random.default_rng(0)
    clips, indices = np.minimum(chance.geometric(0.03, 600), 60), np.arange(3, 600)
    codes = np.where(chance.random((3, 600)) < 0.8, clips % 3, NOT_ASKED).astype(np.uint8)
    codes[0], codes[2] = clips % 2, NOT_ASKED
    scores = run_scores(codes, indices, clips)
    assert scores[2] is None
    for line, score in zip(codes[:2], scores, strict=False):
        answered = indices[line[indices] != NOT_ASKED]
        assert score.interval == pytest.approx(
            Proportion.of((line[answered] == 0).astype(float), clips[answered]).interval
        )


@pytest.mark.parametrize("word", ["", "a", "AB", "ba", "STRASSE", "é", "aab" * 9, "a long phrase", "a long phrasE!"])
def test_a_word_is_found_at_either_end_of_a_text_and_never_across_two(word, study_of):
    texts = ["ab", "?", "a", "b", "Straße", "caf\u00e9", "cab", "a long phrase"]
    rows = "".join(f"{number},{text},1\n" for number, text in enumerate(texts, 1))
    with Study(study_of({"q.csv": f"id,question,answer\n{rows}"})) as study:
        assert study.catalog.containing(word).tolist() == [word.casefold() in text.casefold() for text in texts]
