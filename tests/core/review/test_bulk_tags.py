"""A bulk tag labels questions, and says nothing about anyone having looked at them."""

import csv
import shutil

import numpy as np
import pytest

from cuelens.app.cli import main
from cuelens.core.analysis import analyse
from cuelens.core.analysis.slices import split
from cuelens.core.export.part import write_part
from cuelens.core.export.table import write_table
from cuelens.core.importing import import_files
from cuelens.core.merge.merging import merge
from cuelens.core.query import language
from cuelens.core.review import blind, changes
from cuelens.core.review.disagreements import disagreements
from cuelens.core.review.marking import mark
from cuelens.core.study import Study
from tests.core.review.test_reviewing import TYPES
from tests.support.reviewing import do, stored, undo

ALL = [1, 2, 3, 4]


def bulk_tag(study, rows, name="dark", author="tester", given=True):
    return do(study, *changes.bulk_tag(study, rows, name, author, given), author=author)


def rows(study, query):
    return language.select(study.catalog, query).tolist()


def test_queries_see_the_tag_and_no_review_also_after_undo_and_redo(study):
    assert rows(study, "is:reviewed") == []  # from here on the mask is updated, and not made anew
    assert bulk_tag(study, [1, 2, 3]) == 3
    assert rows(study, "tag:dark") == [1, 2, 3] and rows(study, "is:unreviewed") == ALL
    assert rows(study, "is:reviewed") == rows(study, "reviewer:me") == []
    assert split(study.catalog, np.arange(4), "tag")[0].questions.tolist() == [0, 1, 2]
    undo(study)
    assert rows(study, "tag:dark") == []
    undo(study, redo=True)
    assert rows(study, "tag:dark is:unreviewed") == [1, 2, 3]
    assert blind.is_unseen(study, stored(study, 1), "tester", ())


def test_the_same_tag_by_hand_is_a_review_whichever_comes_first(study):
    mark(study, [1], tags=["dark"])
    assert bulk_tag(study, ALL) == 3
    mark(study, [2], tags=["dark"])
    assert rows(study, "is:reviewed") == rows(study, "reviewer:me") == [1, 2]
    assert not blind.is_unseen(study, stored(study, 2), "tester", ())
    undo(study)
    assert rows(study, "is:reviewed") == [1] and rows(study, "tag:dark") == ALL
    assert bulk_tag(study, ALL, given=False) == 3 and rows(study, "tag:dark") == [1]


def test_an_error_type_in_bulk_is_in_no_estimate_and_no_disagreement(study):
    mark(study, [1], tags=[TYPES[0]], author="one")
    bulk_tag(study, ALL, TYPES[1], author="two")
    entries = analyse(study, "errors")["types"]
    assert [(entry["count"], entry["total"]) for entry in entries[:2]] == [(1, 1), (0, 1)]
    assert disagreements(study) == []
    mark(study, [1], tags=[TYPES[2]], author="three")
    do(study, disagreements(study)[0].options[0].settlement)
    assert rows(study, f'tag:"{TYPES[1]}"') == ALL and rows(study, f'tag:"{TYPES[2]}"') == []


@pytest.mark.parametrize("way", ["copy", "part", "table"])
def test_bulk_tags_travel_as_bulk_tags(sample, tmp_path, way):
    other, sent = shutil.copy(sample, sample.with_name("other.cuelens")), sample
    with Study(sample) as study:
        bulk_tag(study, [1, 2, 3])
        mark(study, [2], tags=["dark"])
        if way == "part":
            write_part(study, ALL, sent := tmp_path / "part.cuelens")
        elif way == "table":
            write_table(study, ALL, sent := tmp_path / "reviews.csv")
    if way == "table":
        with sent.open(encoding="utf-8-sig") as file:
            cells = {(row["id"], row["tags"], row["reviewers"]) for row in csv.DictReader(file)}
        assert cells == {("count", "dark", ""), ("hand", "dark", "tester"), ("tone", "dark", ""), ("why", "", "")}
        import_files(other, [sent])
    with Study(other) as study:
        if way != "table":
            merge(study, [sent])
        assert rows(study, "tag:dark") == [1, 2, 3] and rows(study, "is:reviewed") == [2]


def test_the_command_gives_them_and_takes_them_away(sample, capsys):
    def run(*arguments):
        code = main(["bulk-tag", str(sample), *arguments])
        with Study(sample) as study:
            return code, rows(study, "tag:dark is:unreviewed"), capsys.readouterr().err

    code, tagged, message = run("dark", "--where", "is:choice")
    assert (code, tagged) == (0, [1, 2]) and "tagged 2 questions" in message
    assert "nothing was changed" in run("dark", "--where", "is:choice")[2]
    assert run("dark", "--where", "id:hand", "--remove")[:2] == (0, [1])
    assert run("dark", "--where", "id:nothing")[0] == run(" ", "--where", "")[0] == 2
