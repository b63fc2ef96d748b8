"""Importing tables whose columns the user maps."""

import shlex

import pytest
from click.testing import CliRunner

from cuelens.app.cli import cli
from cuelens.core.errors import CueLensError
from cuelens.core.importing import import_files
from tests.support.reading import listed, questions_of

ODD = "Item No;Frage;Truth;Guess\n007;Who sits down?;Ana;Ana\n7;Who gets up?;None;n/a\n"
WIDE = "key,truth,pred_big,pred_small,ann1\n" + "".join(
    f"{n},{truth},{truth},{'' if n == 5 else 'up'},down\n" for n, truth in enumerate(["up", "down"] * 3)
)


def test_the_flags_that_the_error_suggests_open_the_table_and_can_be_remembered(write, path, tmp_path):
    table = write("odd.csv", ODD)
    with pytest.raises(CueLensError, match="perhaps with") as refusal:
        import_files(path, [table])
    flags = shlex.split(str(refusal.value).partition("with: ")[2])
    CliRunner().invoke(cli, ["import", str(path), str(table), *flags, "--remember"], catch_exceptions=False)
    import_files(tmp_path / "later.cuelens", [write("later.csv", ODD.lower().replace(";", "\t"))])
    assert listed(path, "question", "response") == [("007", "Ana"), ("7", "n/a")]
    assert [question.references for question in questions_of(tmp_path / "later.cuelens")] == [("ana",), ("none",)]


def test_a_wide_table_has_a_run_per_column_and_keeps_its_mapping_as_it_grows(write, path):
    mapping = {"id": "key", "answer": "truth", "response": "pred_*", "rater_response": "ann1", "task": "=Direction"}
    import_files(path, [write("wide.csv", WIDE)], mapping=mapping)
    import_files(path, [write("wide.csv", WIDE + "6,up,down,up,up\n")])
    assert listed(path, "run", "kind", "task", "verdict", where="id:5,6") == [
        ("pred_big", "model", "Direction", "right"),
        ("pred_big", "model", "Direction", "wrong"),
        ("pred_small", "model", "Direction", "right"),
        ("ann1", "human", "Direction", "right"),
        ("ann1", "human", "Direction", "right"),
    ]


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({"colour": "Gold"}, '"colour" is not a field'),
        ({"id": "Item No | Gold"}, "id takes one column"),
        ({"id": "Item No", "response": "Guess", "answer": "Silver"}, 'a column "Silver"'),
    ],
)
def test_a_wrong_mapping_is_explained(write, path, mapping, message):
    with pytest.raises(CueLensError, match=message):
        import_files(path, [write("odd.csv", ODD)], mapping=mapping)
    assert not path.exists()


def test_ids_that_count_from_another_number_are_not_believed(write, path):
    texts = ("Who sits?", "Is it raining outside?", "How many cups fall?", "Which door opens first?")
    questions = "id,question\n" + "".join(f"{n},{text}\n" for n, text in enumerate(texts, 1))
    answers = "id,question,response\n" + "".join(f"{n},{text},about {n + 1}\n" for n, text in enumerate(texts))
    import_files(path, [write("q.csv", questions), write("m.csv", answers)])
    assert listed(path, "question", "response") == [(f"{n}", f"about {n}") for n in range(1, 5)]
